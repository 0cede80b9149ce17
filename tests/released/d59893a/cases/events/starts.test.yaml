# Starts with triggers. Each started process reports to `log`, since a scenario sees only what it starts itself.
processes:
  - process: log
    variables: { seen: [] }
    nodes:
      start: { type: start, next: hear }
      hear: { type: catch, message: report, output: { seen: "seen + [what]" }, next: hear_more }
      hear_more: { type: exclusive_gateway, next: [{ to: done, when: seen.len() > 9 }, hear] }
      done: { type: end }

  - process: triggered
    variables: { text: by hand }
    nodes:
      by_hand: { type: start, next: tell }
      by_message: { type: start, message: letter, next: tell }
      by_key: { type: start, message: telegram, key: urgent, output: { text: '"telegram " + words' }, next: tell }
      by_signal: { type: start, signal: news, next: tell }
      tell: { type: end, message: report, input: { what: text } }

  - process: subscriber
    nodes:
      start: { type: start, signal: news, output: {}, next: tell }
      tell: { type: end, message: report, input: { what: '"subscriber"' } }

  - process: reader
    variables: { text: "" }
    nodes:
      start: { type: start, next: read }
      read: { type: catch, message: letter, next: done }
      done: { type: end }

  - process: postman
    nodes:
      start: { type: start, next: post }
      post: { type: end, message: letter, input: { text: '"posted"' } }

  - process: timed
    variables: { text: "" }
    nodes:
      hourly: { type: start, every: 1h, times: 2, next: tell_hourly }
      later: { type: start, after: 90m, next: tell_later }
      at_noon: { type: start, at: "2026-01-05T12:00:00Z", next: tell_noon }
      tell_hourly: { type: end, message: report, input: { what: '"hourly"' } }
      tell_later: { type: end, message: report, input: { what: '"later"' } }
      tell_noon: { type: end, message: report, input: { what: '"noon"' } }

scenarios:
  - name: starting by hand uses the plain start alone
    steps:
      - start: triggered
      - expect: { status: completed, ran: { by_hand: 1, by_message: 0, by_signal: 0, tell: 1 } }

  - name: each message starts an instance, whatever its key
    steps:
      - { start: log, name: log }
      - { message: letter, with: { text: one } }
      - { message: letter, key: any, with: { text: two } }
      - { instance: log, expect: { variables: { seen: [one, two] } } }

  - name: a start that gives a key takes only that key
    steps:
      - { start: log, name: log }
      - { message: telegram, key: routine, with: { words: one } }
      - { message: telegram, key: urgent, with: { words: two } }
      - { instance: log, expect: { variables: { seen: [telegram two] } } }

  - name: a waiting receiver comes before a start
    steps:
      - { start: log, name: log }
      - start: reader
      - { message: letter, with: { text: one } }
      - expect: { status: completed, variables: { text: one } }
      - { instance: log, expect: { variables: { seen: [] } } }

  - name: a message that started an instance is used up
    steps:
      - { message: letter, with: { text: one } }
      - start: reader
      - expect: { tokens: [read] }

  - name: a thrown message starts an instance
    steps:
      - { start: log, name: log }
      - start: postman
      - { instance: log, expect: { variables: { seen: [posted] } } }

  - name: a signal starts every process that listens for it
    steps:
      - { start: log, name: log }
      - { signal: news, with: { text: subscriber } }
      - { instance: log, expect: { variables: { seen: [subscriber, subscriber] } } }

  - name: timer starts count from deployment, and stop when they are spent
    steps:
      - { start: log, name: log }
      - advance: 59m
      - { instance: log, expect: { variables: { seen: [] } } }
      - advance: 2d
      - { instance: log, expect: { variables: { seen: [hourly, later, hourly, noon] } } }
