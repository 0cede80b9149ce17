# Triggers that tie, come too late or can never fire.
processes:
  - process: zero
    variables: { p: 0s }
    nodes:
      s: { type: start, next: t }
      t: { type: user_task, boundary: { b: { every: "${p}", interrupt: false, next: e } }, next: e }
      e: { type: end }

  - process: monthly
    variables: { days: [] }
    nodes:
      s: { type: start, next: c }
      c: { type: catch, at: "2026-01-31T09:00:00Z", next: t }
      t: { type: user_task, boundary: { b: { every: P1M, times: 3, interrupt: false, next: note } }, next: e }
      note: { type: script_task, script: days.push(today()), next: e }
      e: { type: end }

  - process: siblings
    nodes:
      s: { type: start, next: t }
      t: { type: user_task, next: e }
      e: { type: end }
      aside:
        type: subprocess
        nodes: { told: { type: start, message: m, interrupt: false, next: bad }, bad: { type: end, error: X } }
      handler:
        type: subprocess
        nodes: { caught: { type: start, error: X, next: mend }, mend: { type: user_task, next: ok }, ok: { type: end } }

  - process: past
    nodes:
      s: { type: start, next: c }
      c: { type: catch, at: "2020-01-01T00:00:00Z", next: e }
      e: { type: end }

  - process: tie
    nodes:
      s: { type: start, next: g }
      g: { type: event_gateway, next: [a, b] }
      a: { type: catch, message: a, next: t }
      b: { type: catch, message: b, next: t }
      t: { type: user_task, next: again }
      again: { type: catch, message: b, next: e }
      e: { type: end }

  - process: two
    nodes:
      s: { type: start, next: t }
      t: { type: user_task, boundary: { a: { after: 1h, next: e }, b: { after: 1h, next: e }, c: { signal: x, next: e }, d: { signal: x, next: e } }, next: e }
      e: { type: end }

  - process: loop
    nodes:
      s: { type: start, next: c }
      c: { type: catch, signal: x, next: t }
      t: { type: task, next: c }

  - process: stuck
    nodes:
      s: { type: start, next: x }
      x: { type: exclusive_gateway, next: [{ to: a, when: "true" }, j] }
      a: { type: task, next: j }
      j: { type: parallel_gateway, next: e }
      e: { type: end }
      h:
        type: subprocess
        nodes:
          hs: { type: start, after: 1h, interrupt: false, next: he }
          he: { type: end }

  - process: sendterm
    nodes:
      s: { type: start, next: t }
      t: { type: throw, message: b, next: e }
      e: { type: terminate }

scenarios:
  - name: a monthly timer comes back to its day after a short month
    steps:
      - start: monthly
      - advance: 200d
      - expect: { variables: { days: [2026-02-28, 2026-03-31, 2026-04-30] } }

  - name: an event subprocess that interrupts nothing has its error caught beside it
    steps:
      - start: siblings
      - message: m
      - expect: { tokens: [mend], incidents: [] }

  - name: a period of zero is an incident
    steps:
      - start: zero
      - expect: { incidents: [t] }
      - { retry: t, with: { p: 1h } }
      - advance: 2h
      - expect: { tokens: [t], ran: { e: 2 } }

  - name: a time that has passed fires at the next tick
    steps:
      - start: past
      - advance: 1s
      - expect: { status: completed }

  - name: an event gateway uses up only the message that wins
    steps:
      - message: a
      - message: b
      - start: tie
      - expect: { tokens: [t], ran: { a: 1, b: 0 } }
      - complete: t
      - expect: { status: completed }

  - name: of two interrupting timers due together one fires
    steps:
      - start: two
      - advance: 1h
      - expect: { ran: { e: 1 } }

  - name: of two interrupting catchers of a signal one fires
    steps:
      - start: two
      - signal: x
      - expect: { ran: { e: 1 } }

  - name: a loop hears each signal once
    steps:
      - start: loop
      - signal: x
      - expect: { ran: { t: 1 } }

  - name: a stuck join is an incident once the last trigger is spent
    steps:
      - start: stuck
      - expect: { incidents: [] }
      - advance: 1h
      - expect: { incidents: [j] }

  - name: a message outlives its sender
    steps:
      - start: sendterm
      - start: tie
      - expect: { ran: { b: 1 } }
