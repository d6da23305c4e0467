"""Writes the live logs, their pieces and the old archives, the same on every build."""

import gzip
import sys
from pathlib import Path

# Job number: timestamp. Jobs were logged in the order of their numbers.
STAMPS = {
    100: '2025-06-07T23:30:00Z',
    101: '2025-06-07T21:15:10-04:00',
    102: '2025-06-08T01:10:00+02:00',
    103: '2025-06-12T10:05:41Z',
    104: '2025-06-03T09:00:12Z',
    105: '2025-06-13T05:20:33+05:30',
    106: '2025-06-12T08:44:02Z',
    107: '2025-06-13T05:40:19+05:30',
    108: '2025-06-14T20:30:27-04:00',
    109: '2025-06-01T00:45:00+02:00',
    110: '2025-06-14T12:00:55Z',
    111: '2025-06-15T00:10:08Z',
    112: '2025-06-13T16:21:47Z',
    113: '2025-06-15T01:30:36+02:00',
    114: '2025-06-15T09:02:14+02:00',
    115: '2025-06-12T23:59:59Z',
    116: '2025-06-15T02:00:00+02:00',
    117: '2025-06-14T20:45:03-03:30',
    200: '2025-06-02T22:10:31-04:00',
    201: '2025-06-03T21:00:09-04:00',
    202: '2025-05-19T14:12:50Z',
    203: '2025-05-31T11:11:23Z',
    204: '2025-06-13T18:25:44Z',
    205: '2025-06-14T22:05:17-04:00',
    206: '2025-06-10T03:00:38+05:30',
    207: '2025-06-15T06:30:00Z',
    208: '2025-06-05T10:40:26Z',
    209: '2025-06-13T07:15:52Z',
    210: '2025-06-15T05:29:59+05:30',
    211: '2025-06-03T12:00:04Z',
    212: '2025-06-15T03:20:45-04:00',
}


def record(job, stamp):
    if job % 4 == 1:
        lines = [
            f'{stamp} ERROR job {job} failed',
            'Traceback (most recent call last):',
            f'  File "route.py", line {job + 17}, in assign',
            'TimeoutError: due 2025-06-15T08:00:00Z',
        ]
    elif job % 4 == 2:
        lines = [
            f'{stamp} WARN job {job} has late parcels, promised for:',
            f'2025-06-10 parcel {job}-A, North depot',
            f'2025-06-11 parcel {job}-B, Caf\xe9 Central',
            '',
        ]
    else:
        lines = [f'{stamp} INFO job {job} assigned to van {job % 29 + 1}']
    return ''.join(line + '\n' for line in lines).encode('latin-1')


def jobs(*numbers):
    return b''.join(record(job, STAMPS[job]) for job in numbers)


def old(service, day):
    first = int(day.replace('-', '')) * 10 + (0 if service == 'api' else 5)
    return b''.join(record(first + n, f'2025-{day}T17:0{n}:30Z') for n in range(3))


def cut(job, count):
    lines = jobs(job).splitlines(keepends=True)
    return b''.join(lines[:count]), b''.join(lines[count:])


folder = Path(sys.argv[1])
(folder / 'archive').mkdir(parents=True)
for service, days in {
    'api': '05-19 05-27 05-29 05-30 06-01 06-02 06-07 06-08 06-12',
    'worker': '05-19 05-30 06-02 06-09',
}.items():
    for day in days.split():
        (folder / f'archive/{service}-2025-{day}.log.gz').write_bytes(gzip.compress(old(service, day), mtime=0))

head105, tail105 = cut(105, 2)
head110, tail110 = cut(110, 1)
head205, tail205 = cut(205, 3)
(folder / 'api.log.2.gz').write_bytes(gzip.compress(jobs(*range(100, 105)) + head105, mtime=0))
(folder / 'api.log.1').write_bytes(tail105 + jobs(*range(106, 110)) + head110)
(folder / 'api.log').write_bytes(tail110 + jobs(*range(111, 118)))
(folder / 'worker.log.1.gz').write_bytes(gzip.compress(jobs(*range(200, 205)) + head205, mtime=0))
(folder / 'worker.log').write_bytes(tail205 + jobs(*range(206, 213)))
