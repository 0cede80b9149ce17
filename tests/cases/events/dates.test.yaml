# A scenario begins on Monday 2026-01-05 at 09:00 UTC, which is 10:00 in Berlin.
directory:
  calendar: { zone: Europe/Berlin, hours: 09:00-18:00, holidays: [2026-01-06], workdays: [2026-01-10] }

processes:
  - process: sums
    variables: { found: null }
    nodes:
      start: { type: start, next: work }
      work:
        type: script_task
        script: |
          found = [
            today(), add_days("2026-02-27", 2), add_days("2026-03-28T08:00:00Z", 1), add_months("2026-01-31", 1),
            add_months("2024-03-31", -1), add_time("2026-01-05T23:00:00Z", "2h"), add_time("2026-01-05", "-1h"),
            days_between("2026-03-01", "2026-02-01"), weekday("2026-01-11"), weekday("2026-01-11T23:30:00Z"),
            working_days("2026-01-05", "2026-01-11"), working_days("2026-01-09", "2026-01-05"),
            add_working_days("2026-01-05", 4), add_working_days("2026-01-07", -1),
          ];
        next: done
      done: { type: end }

  - process: slip
    variables: { day: null, count: null }
    nodes:
      start: { type: start, next: work }
      work: { type: script_task, script: "day = add_working_days(day, count);", next: done }
      done: { type: end }

  - process: own
    functions: fn weekday(day) { "mine" }
    variables: { working_days: 3, found: null }
    nodes:
      start: { type: start, next: work }
      work: { type: script_task, script: "found = [weekday(1), [1].map(weekday)[0], working_days];", next: done }
      done: { type: end }

  - process: wait
    variables: { count: 1, unit: day, ended: null }
    nodes:
      start: { type: start, next: pause }
      pause: { type: catch, after: "${count} working ${unit}", next: look }
      look: { type: script_task, script: ended = now();, next: done }
      done: { type: end }

  - process: timers
    variables: { zoned: null, bounded: [], daily: [], weekly: [] }
    nodes:
      start: { type: start, next: stay }
      stay:
        type: user_task
        due: 2 working days
        boundary:
          at_nine: { at: "2026-03-30T09:00[Europe/Berlin]", interrupt: false, next: note_zoned }
          between: { every: 1d, from: 2026-01-07T06:00:00Z, until: 2026-01-09T06:00:00Z, interrupt: false, next: note_bounded }
          each_day: { every: 1 working day, times: 2, interrupt: false, next: note_daily }
          mondays: { cron: 0 9 * * mon, from: 2026-03-20, times: 2, interrupt: false, next: note_weekly }
        next: done
      note_zoned: { type: script_task, script: zoned = now();, next: done }
      note_bounded: { type: script_task, script: bounded.push(now());, next: done }
      note_daily: { type: script_task, script: daily.push(now());, next: done }
      note_weekly: { type: script_task, script: weekly.push(now());, next: done }
      done: { type: end }

  - process: whole_days
    variables: { fired: [] }
    nodes:
      start: { type: start, next: stay }
      stay:
        type: user_task
        boundary:
          twice_a_day: { cron: "30 0,23 * * *", from: 2026-01-07, until: 2026-01-07, interrupt: false, next: note }
        next: done
      note: { type: script_task, script: fired.push(now());, next: done }
      done: { type: end }

scenarios:
  - name: a date in from or until takes in that whole local day
    steps:
      - start: whole_days
      - advance: 5d
      - expect: { variables: { fired: [2026-01-06T23:30:00Z, 2026-01-07T22:30:00Z] } }

  - name: the date functions go by the calendar
    steps:
      - advance: 14h 30m
      - start: sums
      - expect:
          variables:
            found: [2026-01-06, 2026-03-01, 2026-03-29T07:00:00Z, 2026-02-28, 2024-02-29, 2026-01-06T01:00:00Z,
                    2026-01-04T23:00:00Z, -28, 7, 1, 5, 0, 2026-01-10, 2026-01-05]

  - name: impossible dates, wrong types and huge counts are incidents
    steps:
      - { start: slip, with: { day: 2026-02-30, count: 1 } }
      - expect: { incidents: [work] }
      - { start: slip, with: { day: 2026-02-03, count: "1" } }
      - expect: { incidents: [work] }
      - { start: slip, with: { day: 2026-02-03, count: 9000000000000000000 } }
      - expect: { incidents: [work] }
      - { start: wait, with: { count: 9000000, unit: hours } }
      - expect: { incidents: [pause] }

  - name: a file's own function or variable wins
    steps:
      - start: own
      - expect: { variables: { found: [mine, mine, 3] } }

  - name: a working day skips the holiday and keeps the time of day
    steps:
      - start: wait
      - advance: 1w
      - expect: { variables: { ended: 2026-01-07T09:00:00Z } }

  - name: a wait that begins after hours counts from the next opening
    steps:
      - advance: 10h
      - { start: wait, with: { count: 3, unit: days } }
      - advance: 1w
      - expect: { variables: { ended: 2026-01-10T08:00:00Z } }

  - name: working hours carry over to the next working day
    steps:
      - { start: wait, with: { count: 9.5, unit: hours } }
      - advance: 1w
      - expect: { variables: { ended: 2026-01-07T09:30:00Z } }

  - name: zoned times, bounds and cron
    steps:
      - start: timers
      - advance: 20w
      - expect:
          variables:
            zoned: 2026-03-30T07:00:00Z
            bounded: [2026-01-07T06:00:00Z, 2026-01-08T06:00:00Z, 2026-01-09T06:00:00Z]
            daily: [2026-01-07T09:00:00Z, 2026-01-08T09:00:00Z]
            weekly: [2026-03-23T08:00:00Z, 2026-03-30T07:00:00Z]
