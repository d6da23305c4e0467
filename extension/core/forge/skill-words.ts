export type SkillGroup = "domain" | "tool" | "artifact" | "operation" | "constraint";

/** The words that mark each skill, separated by commas. They match whole, in any case. */
export const SKILL_WORDS: Record<SkillGroup, Record<string, string>> = {
  domain: {
    system_admin: "sysadmin, system administration, useradd, sudoers, daemon, logrotate, mount",
    data_processing: "dataset, datasets, records, etl, data processing, pandas",
    software_engineering: "refactor, unit tests, test suite, source code, library, bug, regression",
    networking: "http, https, dns, tcp, udp, socket, proxy, nginx, endpoint",
    security: "password, passwords, certificate, encrypt, decrypt, vulnerability, ssh, tls",
    machine_learning: "pytorch, torch, tensorflow, sklearn, classifier, neural network",
    databases: "database, databases, sqlite, sqlite3, postgres, postgresql, mysql",
  },
  tool: {
    python: "python, python3, pip",
    shell: "bash, shell script",
    git: "git",
    sql: "sql, sqlite, sqlite3, psql",
    text_tools: "sed, awk, grep, jq",
    build_tools: "makefile, cmake, gcc, cargo, npm, gradle",
    docker: "docker, docker-compose",
    systemd: "systemd, systemctl",
  },
  artifact: {
    csv: "csv, tsv",
    json: "json, jsonl",
    yaml: "yaml, yml",
    logs: "log, logs, logfile, syslog",
    configuration: "config, configuration, ini, toml, conf",
    archives: "tar, tarball, zip, gzip, archive",
  },
  operation: {
    parsing: "parse, parses, parsing, parser, extract",
    aggregation: "aggregate, sum, total, totals, average, mean, median, tally",
    sorting: "sort, sorted, sorting, ascending, descending",
    deduplication: "duplicate, duplicates, deduplicate, dedupe",
    conversion: "convert, conversion, normalise, normalize, migrate, migration",
    debugging: "debug, fix, repair, broken, bug",
    recovery: "recover, restore, backup, corrupt, corrupted",
    validation: "validate, validation, invalid, malformed",
    scheduling: "cron, crontab, schedule, scheduled, scheduler",
  },
  constraint: {
    permissions: "permission, permissions, chmod, chown, ownership, umask, setgid",
    concurrency: "concurrent, concurrently, concurrency, parallel, thread, threads, race condition",
    atomicity: "atomic, atomically, atomicity, transaction",
    idempotence: "idempotent, idempotence",
    performance: "performance, faster, latency, time limit",
    encodings: "utf-8, utf-16, latin-1, unicode, encoding",
    time_zones: "utc, timezone, time zone, time zones",
  },
};
