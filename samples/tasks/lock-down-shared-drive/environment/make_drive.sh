#!/bin/bash
set -euo pipefail

groupadd employees
groupadd finance
groupadd engineering
useradd --groups employees,finance amara
useradd --groups employees,finance marek
useradd --groups employees,engineering noor
departed=1507

# put OWNER MODE PATH CONTENT
put() {
  printf '%b\n' "$4" | install -D --owner "$1" --mode "$2" /dev/stdin "$3"
}

put root 600 /srv/payroll/salaries.csv 'name,salary\namara,71000\nmarek,68000\nnoor,74000'

mkdir -p /srv/share
cd /srv/share
put amara 777 'finance/2025/Q1 forecast.csv' 'month,revenue\njan,48200\nfeb,51950'
put marek 666 finance/.bank-contacts 'Treasury desk: extension 4471'
put amara 644 finance/close-month '#!/bin/sh\necho "Closing $1"'
put $departed 666 finance/2025/audit.txt 'Two invoices lack a purchase order.'
put noor 4777 engineering/tools/deploy.sh '#!/bin/sh\necho "Deploying $1"'
put noor 777 engineering/tools/snippets.sh '# Paste these one at a time.\n#!/bin/sh goes on the first line of a new script.'
put $departed 600 'engineering/on call.md' 'Page the secondary after 15 minutes.'
put marek 777 dropbox/install-me '#!/bin/sh\necho "Installing fonts"'
put noor 666 dropbox/receipts/taxi.txt 'Airport to office: 38.50'

ln -s ../../payroll/salaries.csv finance/salaries.csv
ln -s /srv/payroll dropbox/receipts/payroll
ln -s /srv/share/engineering/tools/deploy.sh engineering/deploy
ln -s 2025 finance/current

find . -type d -exec chmod 777 {} +
chown $departed finance/2025
chown noor . engineering/tools
