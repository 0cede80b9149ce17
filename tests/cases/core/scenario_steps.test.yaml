# What a scenario can check and change. tests/library/scenario_checks.rs shows that each check can fail.
processes:
  - process: order
    variables: { item: tea, price: 2.25 }
    roles: { taster: { group: tasters, sticky: false } }
    summary:
      text: For ${item}
      table: { rows: "[1, 3]", columns: { Cups: row, Price: row * price } }
    nodes:
      start: { type: start, next: taste }
      taste:
        type: user_task
        name: Taste cup ${cup}
        description: It is ${item}.
        role: taster
        each: { in: "[1, 2]", as: cup }
        next: ship
      ship: { type: service_task, job: ship, backoff: 1m, input: { goods: item, total: price * 2 }, next: sign }
      sign: { type: user_task, next: done }
      done: { type: end }

directory: { groups: { tasters: [anna] } }

scenarios:
  - name: texts, the summary and a job's input are checked
    steps:
      - start: order
      - expect:
          texts: { taste: [{ name: Taste cup 1 }, { name: Taste cup 2, description: It is tea. }] }
          summary: { text: For tea, columns: [Cups, Price], rows: [[1, 2.25], [3, 6.75]] }
      - expect: { texts: { taste: { name: Taste cup 1 } } }
      - { complete: taste, as: anna }
      - { complete: taste, as: anna }
      - { fail_job: ship, input: { goods: tea } }
      - advance: 1m
      - { finish_job: ship, input: { goods: tea, total: 4.5 } }
      - expect: { texts: { sign: { name: sign, description: "" } } }

  - name: set changes the variables of one instance
    steps:
      - { start: order, name: first }
      - start: order
      - { set: { item: jam }, instance: first }
      - { set: { item: oil }, as: anna, refused: forbidden }
      - { expect: { summary: { text: For jam } }, instance: first }
      - expect: { variables: { item: tea } }

  - name: a new directory replaces the old one, also for open tasks
    steps:
      - start: order
      - directory: { groups: { tasters: [boris] } }
      - expect: { tasks: { anna: [], boris: [taste, taste] } }
      - { complete: taste, as: anna, refused: forbidden }
      - { complete: taste, as: boris }

  - name: the next scenario has the file's directory again
    steps:
      - start: order
      - expect: { tasks: { anna: [taste, taste], boris: [] } }
