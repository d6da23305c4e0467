"""Prints the damaged export. Editors and git would repair its bytes if it were kept as a file."""

import sys

WEB_SHOP = """\
order_id;revision;customer;date;amount
998;1;Zoë Adeyemi;2025-01-28;84.00
1001;1;"Harlow, Finch & Co";2025-01-30;1,234.50
1002;9;Tomás Ibarra;2025-02-01;310.00
1003;1;  Mei Nakamura ;2025-02-02;€19.99
1004;1;Ingrid Søndergaard;2025-02-03;
1005;1;Priya Raman;2025-02-29;47.25
1006;3;"Okafor; Sons";2025-02-04;2,050.00
1007;1;Łukasz Wrona;2025-02-05;-35.10
1001;1;"Harlow, Finch & Co";2025-01-30;1,234.50
1008;1;Dana Whitlock;2025-02-06;129.00
1015;1;"Depot North
1003;7;Gate B;2025-02-14;5.00";2025-02-14;(€1,075.00)
1016;1;Amara Obi;2025-02-15;\u221212.30
1022;1;"Import desk
order_id;revision;customer;date;amount
1003;8;Gate C;2025-02-21;6.00";2025-02-21;70.00
1023;1;Fête du 14.07.2024;2025-02-22;1,100.00
1024;1;Anaïs\ufeffRoy;2025-02-23;15.00
1025;2;;2025-02-25;
1026;1;Omar Haddad;2025-02-26;90.00
1027;2;;;45.00
1028;1;Missing order_id;2025-02-28;8.00
1029;1;Cafe S;2025-03-01;12.00
999;1;Yusuf Demir;2025-01-29;

"""

BACK_OFFICE = """\
order_id;revision;customer;date;amount
1002;10;Tomás Ibarra;01.02.2025;295,00
1004;2;Ingrid Søndergaard;03.02.2025;640,00 €
1006;2;"Okafor; Sons";04.02.2025;1.950,00
1008;2;Dana Whitlock;06.02.2025;
1009;1;Bäckerei Müller;07.02.2025;12.480,75 €
1010;1;"Café ""Le Phare"" SARL";10.02.2025;58,40
1011;1;Renée O’Dwyer ;11.02.2025;-1.020,00
1012;1;Jörg Weiß;31.04.2025;77,00
987;1;Núria Català;12.01.2025;0,90
1025;1;Günther Groß;24.02.2025;(2.000,00)
1026;2;;;""
1027;1;Lena Roth;30.02.2025;40,00
1013;1;"Nordlicht GmbH
Einkauf";12.02.2025;1.310,20- €
1014;1;Søren Holm;13.02.2025;45,00-
"""

# The only non-ASCII bytes of this export are C9 92, which are valid UTF-8 as well.
BACK_OFFICE_LATE = """\
order_id;date;amount;customer;revision
1017;16.02.2025;1.500,00;JOSÉ’S TAPAS;1
1018;17.02.2025;(64,00);Hanna Vogt;1
1025;;;;10
1019;18.02.2025;210,00;Piet Jansen;12
"""

# Valid UTF-8 by chance too, and without a date: only the amount shows the system.
BACK_OFFICE_FIX = """\
order_id;revision;date;amount;customer
1029;2;;1.250,00;"CAFÉ’S 2025-03-01"
"""

WEB_SHOP_LATE = """\
order_id;customer;revision;amount;date
1019;Piet Jansen;3;200.00;2025-02-18
1020;Šárka Dvořák;1;3,400.00;2025-02-19
1025;Günther Groß KG;9;;
1021;Leo Marsh;1;€;2025-02-20
"""

sys.stdout.buffer.write(
    BACK_OFFICE.rstrip("\n").replace("\n", "\r\n").encode("cp1252")
    + WEB_SHOP.encode("utf-8-sig")
    + BACK_OFFICE_LATE.rstrip("\n").replace("\n", "\r\n").encode("cp1252")
    + BACK_OFFICE_FIX.rstrip("\n").replace("\n", "\r\n").encode("cp1252")
    + WEB_SHOP_LATE.encode("utf-8")
)
