import gzip
import stat
import unittest
from pathlib import Path

FOLDER = Path('/var/log/dispatch')
ARCHIVE = FOLDER / 'archive'

# The tests' own copy of the input. Job number: timestamp.
STAMPS = {
    100: '2025-06-07T23:30:00Z',       # 06-07, expired
    101: '2025-06-07T21:15:10-04:00',  # 06-08
    102: '2025-06-08T01:10:00+02:00',  # 06-07, expired
    103: '2025-06-12T10:05:41Z',
    104: '2025-06-03T09:00:12Z',       # held for worker only
    105: '2025-06-13T05:20:33+05:30',  # 06-12, cut in two
    106: '2025-06-12T08:44:02Z',
    107: '2025-06-13T05:40:19+05:30',  # 06-13
    108: '2025-06-14T20:30:27-04:00',  # today, in a piece
    109: '2025-06-01T00:45:00+02:00',  # 05-31, inside a held range
    110: '2025-06-14T12:00:55Z',       # cut in two
    111: '2025-06-15T00:10:08Z',
    112: '2025-06-13T16:21:47Z',
    113: '2025-06-15T01:30:36+02:00',  # 06-14
    114: '2025-06-15T09:02:14+02:00',  # today
    115: '2025-06-12T23:59:59Z',
    116: '2025-06-15T02:00:00+02:00',  # today
    117: '2025-06-14T20:45:03-03:30',  # today
    200: '2025-06-02T22:10:31-04:00',  # 06-03, held
    201: '2025-06-03T21:00:09-04:00',  # 06-04, expired
    202: '2025-05-19T14:12:50Z',       # held
    203: '2025-05-31T11:11:23Z',       # held for api only
    204: '2025-06-13T18:25:44Z',
    205: '2025-06-14T22:05:17-04:00',  # today, cut in two
    206: '2025-06-10T03:00:38+05:30',  # 06-09
    207: '2025-06-15T06:30:00Z',
    208: '2025-06-05T10:40:26Z',       # expired
    209: '2025-06-13T07:15:52Z',
    210: '2025-06-15T05:29:59+05:30',  # 06-14
    211: '2025-06-03T12:00:04Z',       # held
    212: '2025-06-15T03:20:45-04:00',  # today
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


LIVE = {
    'api.log': jobs(108, 111, 114, 116, 117),
    'worker.log': jobs(205, 207, 212),
}
LIVE_ACCESS = {
    'api.log': 'dispatch:adm 660',
    'worker.log': 'dispatch:dispatch 640',
}
ARCHIVES = {
    'api-2025-05-19.log.gz': old('api', '05-19'),
    'api-2025-05-30.log.gz': old('api', '05-30'),
    'api-2025-05-31.log.gz': jobs(109),
    'api-2025-06-01.log.gz': old('api', '06-01'),
    'api-2025-06-08.log.gz': old('api', '06-08') + jobs(101),
    'api-2025-06-12.log.gz': old('api', '06-12') + jobs(103, 105, 106, 115),
    'api-2025-06-13.log.gz': jobs(107, 112),
    'api-2025-06-14.log.gz': jobs(110, 113),
    'worker-2025-05-19.log.gz': old('worker', '05-19') + jobs(202),
    'worker-2025-06-03.log.gz': jobs(200, 211),
    'worker-2025-06-09.log.gz': old('worker', '06-09') + jobs(206),
    'worker-2025-06-13.log.gz': jobs(204, 209),
    'worker-2025-06-14.log.gz': jobs(210),
}


def access(path):
    return f'{path.owner()}:{path.group()} {stat.S_IMODE(path.stat().st_mode):o}'


class RotatedLogs(unittest.TestCase):
    maxDiff = None

    def test_live_logs_hold_exactly_todays_records(self):
        for name, expected in LIVE.items():
            self.assertEqual((FOLDER / name).read_bytes(), expected, name)

    def test_live_logs_keep_their_owner_and_mode(self):
        for name, expected in LIVE_ACCESS.items():
            self.assertEqual(access(FOLDER / name), expected, name)

    def test_pieces_and_scratch_files_are_gone(self):
        self.assertEqual({path.name for path in FOLDER.iterdir()}, {'archive', *LIVE})

    def test_only_recent_and_held_days_are_kept(self):
        self.assertEqual({path.name for path in ARCHIVE.iterdir()}, set(ARCHIVES))

    def test_archives_hold_whole_records_in_order(self):
        for name, expected in ARCHIVES.items():
            self.assertEqual(gzip.decompress((ARCHIVE / name).read_bytes()), expected, name)

    def test_archives_are_restricted_regular_files(self):
        for name in ARCHIVES:
            self.assertTrue(stat.S_ISREG((ARCHIVE / name).lstat().st_mode), name)
            self.assertEqual(access(ARCHIVE / name), 'root:adm 640', name)


if __name__ == '__main__':
    unittest.main()
