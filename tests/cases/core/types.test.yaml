# A form field's type also holds for what the operator gives.
processes:
  - process: typed
    variables: { zero: 0, size: unknown, free: null }
    nodes:
      start: { type: start, next: fail }
      fail: { type: script_task, script: zero = 1 / zero, next: ask }
      ask:
        type: user_task
        form:
          fields:
            day: { type: date }
            count: { type: integer, max: 5 }
            code: { type: text }
            agreed: { type: boolean }
            size: { type: choice, options: [small, { value: large, label: Big one }] }
            days: { type: list, of: { type: date } }
            either: { type: integer }
            due: { type: date }
        next: again
      again: { type: user_task, form: { fields: { either: { type: boolean } } }, next: private }
      private: { type: user_task, form: { fields: { free: { type: date } } }, output: {}, next: tidy }
      tidy: { type: script_task, script: 'due = if agreed { "never" } else { 0 }', next: done }
      done: { type: end }

  - process: inner
    variables: { day: null, zero: 0 }
    nodes:
      start: { type: start, next: part }
      part:
        type: subprocess
        variables: { day: null }
        nodes:
          begin: { type: start, next: fail }
          fail: { type: script_task, script: zero = 1 / zero, next: ask }
          ask: { type: user_task, form: { fields: { day: { type: date } } }, next: finish }
          finish: { type: end }
        next: done
      done: { type: end }

scenarios:
  - name: a start without a form refuses what does not fit, and names it all
    steps:
      - start: typed
        with: { day: banana, count: 1.5, code: [1], agreed: perhaps, size: huge, days: [banana], either: banana, nope: 1 }
        refused: invalid_input
        fields: [day, count, code, agreed, size, days, either, nope]

  - name: it reads values as the form would, without its limits
    steps:
      - start: typed
        with: { day: 25.12.2026, count: "12", code: 12345, agreed: "yes", size: big one, days: "13.12.2026, 25.12.2026" }
      - expect:
          variables: { day: 2026-12-25, count: 12, code: "12345", agreed: true, size: large, days: [2026-12-13, 2026-12-25] }

  - name: so does a retry, and null is always allowed
    steps:
      - { start: typed, with: { count: 1 } }
      - { retry: fail, with: { zero: 1, day: banana }, refused: invalid_input, fields: [day] }
      - { retry: fail, with: { zero: 1, day: 25.12.2026, count: null } }
      - expect: { tokens: [ask], variables: { day: 2026-12-25, count: null } }

  - name: what the process itself stores there is allowed
    steps:
      - { start: typed, with: { size: unknown, either: true, due: never } }
      - expect: { variables: { size: unknown, either: true, due: never } }
      - { start: typed, with: { either: 7, due: 3 } }
      - expect: { variables: { either: 7, due: 3 } }
      - { start: typed, with: { due: banana }, refused: invalid_input, fields: [due] }

  - name: a field says nothing of an outer variable that it hides
    steps:
      - { start: typed, with: { free: banana } }
      - expect: { variables: { free: banana } }
      - { start: inner, with: { day: banana } }
      - { retry: fail, with: { day: banana }, refused: invalid_input, fields: [day] }
