//! Working time against a plain minute-by-minute count, and the corners of cron.

use jiff::tz::TimeZoneDatabase;
use jiff::{ToSpan, Zoned};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokenway_script::{Calendar, Cron, Delay, Timestamp};

const HOLIDAYS: [&str; 4] = ["2026-03-27", "2026-03-31", "2026-10-26", "2026-03-02"];
const SATURDAYS: [&str; 3] = ["2026-02-28", "2026-03-28", "2026-10-31"];

/// An office, asked about one minute at a time.
struct Office {
    days: Vec<&'static str>,
    opens: i32,
    closes: i32,
}

impl Office {
    fn works_on(&self, time: &Zoned) -> bool {
        let date = time.date().to_string();
        let day = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"][time.weekday().to_monday_zero_offset() as usize];
        SATURDAYS.contains(&&*date) || (self.days.contains(&day) && !HOLIDAYS.contains(&&*date))
    }

    fn works_at(&self, time: &Zoned) -> bool {
        (self.opens..self.closes).contains(&(i32::from(time.hour()) * 60 + i32::from(time.minute())))
            && self.works_on(time)
    }

    fn after_minutes(&self, start: &Zoned, mut minutes: i32) -> Zoned {
        let mut time = start.clone();
        while minutes > 0 {
            minutes -= i32::from(self.works_at(&time));
            time += 1.minute();
        }
        time
    }

    fn after_days(&self, start: &Zoned, mut days: i32) -> Zoned {
        let opening = &self.after_minutes(start, 1) - 1.minute();
        let mut passed = 0;
        while days > 0 {
            passed += 1;
            days -= i32::from(self.works_on(&(&opening + passed.days())));
        }
        &opening + passed.days()
    }

    fn calendar(&self, zone: &str) -> Calendar {
        let hours = format!("{}:{:02}-{}:{:02}", self.opens / 60, self.opens % 60, self.closes / 60, self.closes % 60);
        let mut calendar = Calendar::new().zone(zone).unwrap().days(&self.days).unwrap().hours(&hours).unwrap();
        for date in HOLIDAYS {
            calendar = calendar.holiday(date).unwrap();
        }
        for date in SATURDAYS {
            calendar = calendar.workday(date).unwrap();
        }
        calendar
    }
}

fn moment(time: &Zoned) -> Timestamp {
    Timestamp::from_unix_micros(time.timestamp().as_microsecond())
}

#[test]
fn working_time_equals_a_count_of_minutes() {
    for seed in 0..120 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // Shortly before both changes of summer time in each zone, and before the ends of months.
        let (zone, day) = [
            ("Europe/Berlin", "2026-03-26"),
            ("Europe/Berlin", "2026-10-23"),
            ("Europe/Berlin", "2026-02-26"),
            ("America/New_York", "2026-03-06"),
            ("America/New_York", "2026-10-30"),
            ("Australia/Lord_Howe", "2026-10-02"),
        ][seed as usize % 6];
        let (opens, closes) = [(540, 1080), (0, 1440), (150, 600), (30, 150)][random.random_range(0..4)];
        let mut days = vec!["mon", "tue", "wed", "thu", "fri"];
        if random.random_bool(0.6) {
            days.push("sun");
        }
        let office = Office { days, opens, closes };
        let midnight =
            day.parse::<jiff::civil::Date>().unwrap().to_zoned(TimeZoneDatabase::bundled().get(zone).unwrap());
        let start = &midnight.unwrap() + (30 * random.random_range(0..144)).minutes();
        let found =
            |delay: String| delay.parse::<Delay>().unwrap().after(moment(&start), &office.calendar(zone)).unwrap();

        let halves = random.random_range(1..=(closes - opens) / 10);
        let expected = moment(&office.after_minutes(&start, halves * 30));
        assert_eq!(found(format!("{}.{} working hours", halves / 2, halves % 2 * 5)), expected, "seed {seed}");
        let days = random.random_range(1..5);
        assert_eq!(found(format!("{days} working days")), moment(&office.after_days(&start, days)), "seed {seed}");
    }
}

#[test]
fn cron_is_classic_cron() {
    let berlin = Calendar::new().zone("Europe/Berlin").unwrap();
    for (fields, start, expected) in [
        ("0 9 * * 1", "2026-01-01", ["01-05T08:00", "01-12T08:00", "01-19T08:00"]),
        ("0 9 * * 0", "2026-01-01", ["01-04T08:00", "01-11T08:00", "01-18T08:00"]),
        ("0 9 * * 7", "2026-01-01", ["01-04T08:00", "01-11T08:00", "01-18T08:00"]),
        ("0 9 13 * fri", "2026-01-05", ["01-09T08:00", "01-13T08:00", "01-16T08:00"]),
        ("0 9 */2 * fri", "2026-01-01", ["01-09T08:00", "01-23T08:00", "02-13T08:00"]),
        ("0 9 31 * *", "2026-01-01", ["01-31T08:00", "03-31T07:00", "05-31T07:00"]),
        ("@daily", "2026-01-01", ["01-01T23:00", "01-02T23:00", "01-03T23:00"]),
        ("30 2 * * *", "2026-03-28", ["03-28T01:30", "03-29T01:00", "03-30T00:30"]),
        ("30 2 * * *", "2026-10-24", ["10-24T00:30", "10-25T00:30", "10-26T01:30"]),
        ("30 * * * *", "2026-10-25", ["10-25T00:30", "10-25T01:30", "10-25T02:30"]),
    ] {
        let cron: Cron = fields.parse().unwrap();
        let mut time = start.parse().unwrap();
        for expected in expected {
            time = cron.first_after(time, &berlin).unwrap();
            assert_eq!(time.to_string(), format!("2026-{expected}:00Z"), "{fields}");
        }
    }
    for slip in ["", "0 9 * *", "0 0 9 * * *", "60 9 * * *", "0 9 30 2 *", "*/0 * * * *", "0 9 * * пн", "@reboot"] {
        assert!(slip.parse::<Cron>().is_err(), "{slip}");
    }
}
