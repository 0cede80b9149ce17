# The clock starts on Monday, 2026-01-05, at 09:00 UTC.
processes: [leave.yaml]

directory:
  groups: { hr: [inna, olga] }
  users:
    anna: { name: Anna, manager: boris }
    gleb: { name: Gleb, manager: vera }
    inna: { name: Inna, manager: boris }
    boris: Boris
  calendar: { holidays: [2026-01-06, 2026-02-09] }

scenarios:
  - name: a request needs a working day that is not past, and a manager
    steps:
      - { start: leave, as: anna, with: { first_day: 2026-01-02, last_day: 2026-01-07 }, refused: invalid_input, fields: [first_day] }
      - { start: leave, as: anna, with: { first_day: 2026-02-03, last_day: 2026-02-02 }, refused: invalid_input, fields: [last_day] }
      - { start: leave, as: anna, with: { first_day: 2026-02-07, last_day: 2026-02-09 }, refused: invalid_input, fields: [last_day] }
      - { start: leave, as: boris, with: { first_day: 2026-02-02, last_day: 2026-02-03 }, refused: invalid_input }

  - name: each person's own manager decides
    steps:
      - { start: leave, as: gleb, with: { first_day: 2026-02-02, last_day: 2026-02-03 } }
      - expect: { title: "Gleb, 2026-02-02 to 2026-02-03", tasks: { vera: [manager_decides], boris: [] } }

  - name: ten working days need no HR, and a holiday does not count
    steps:
      - &ten_days { start: leave, as: anna, with: { first_day: 2026-02-02, last_day: 2026-02-16 } }
      - expect: { texts: { manager_decides: { show: { Working days: 10 } } } }
      - &boris_approves { complete: manager_decides, as: boris, with: { decision: approve } }
      - expect: { outcome: approved }

  - name: eleven working days go to HR too
    steps:
      - &eleven_days { start: leave, as: anna, with: { first_day: 2026-02-02, last_day: 2026-02-17 } }
      - *boris_approves
      - { complete: hr_decides, as: inna, with: { decision: refuse, comment: Too few days are left. } }
      - expect: { outcome: refused, summary: { text: Too few days are left. } }

  - name: nobody in HR confirms their own leave
    steps:
      - { <<: *eleven_days, as: inna }
      - *boris_approves
      - expect: { tasks: { inna: [], olga: [hr_decides] } }

  - name: a request is sent back with a reason, and corrected
    steps:
      - *eleven_days
      - { complete: manager_decides, as: boris, with: { decision: send_back }, refused: invalid_input, fields: [comment] }
      - { complete: manager_decides, as: boris, with: { decision: send_back, comment: One week at most. } }
      - { complete: correct, as: anna, with: { last_day: 2026-02-06 } }
      - *boris_approves
      - expect: { outcome: approved, title: "Anna, 2026-02-02 to 2026-02-06" }

  - name: the manager is reminded after two working days
    steps:
      - *ten_days
      - advance: 71h
      - expect: { tokens: [manager_decides] }
      - advance: 1h
      - { finish_job: email, input: { to: [boris] } }
      - expect: { tokens: [manager_decides], ran: { reminded: 1 } }

  - name: only the employee can withdraw, and only until it is decided
    steps:
      - *eleven_days
      - *boris_approves
      - { act: withdraw, as: boris, refused: forbidden }
      - { act: withdraw, as: anna }
      - expect: { outcome: withdrawn, tasks: { inna: [] } }
