processes:
  - decision: discount
    inputs: [amount]
    outputs: [percent, reason]
    rules:
      - ["< 100", 0, small order]
      - [">= 100", 10, large order]
      - [666, 0, unlucky]
  - { decision: price, needs: [discount], inputs: [amount], expression: "amount * (100 - discount.percent) / 100" }
  - decision: extras
    inputs: [amount]
    outputs: [item, cost]
    hit: collect
    rules: [["> 0", bag, 1], ["> 50", box, 3]]
  - process: price
    variables: { amount: 0, percent: null, whole: null, total: null, items: null, extras: null }
    nodes:
      start: { type: start, next: discount }
      discount:
        type: decision_task
        decision: discount
        input: { amount: amount }
        output: { percent: percent, whole: result }
        next: price
      price: { type: decision_task, decision: price, input: { amount: amount }, output: { total: price }, next: extras }
      extras:
        type: decision_task
        decision: extras
        input: { amount: total }
        output: { items: item, extras: result }
        next: done
      done: { type: end }
  - process: later
    variables: { rates: null }
    nodes:
      start: { type: start, next: wait }
      wait: { type: user_task, next: rate }
      rate:
        type: decision_task
        decision: rate
        each: { in: "[1, 2]", as: year, collect: { into: rates, value: result } }
        input: { years: year }
        next: done
      done: { type: end }

scenarios:
  - name: output sees the result, and each output by its name
    steps:
      - { start: price, with: { amount: 200 } }
      - expect:
          status: completed
          variables:
            percent: 10
            whole: { percent: 10, reason: large order }
            total: 180
            items: [bag, box]
            extras: [{ item: bag, cost: 1 }, { item: box, cost: 3 }]

  - name: a violated hit policy is an incident, and a retry takes new values
    steps:
      - { start: price, with: { amount: 666 } }
      - expect: { incidents: [discount] }
      - { retry: discount, with: { amount: 10 } }
      - expect: { status: completed, variables: { total: 10 } }

  - name: a missing decision is an incident until it is deployed
    steps:
      - { start: later }
      - { complete: wait }
      - expect: { incidents: [rate, rate] }
      - { deploy: { decision: rate, inputs: [years], expression: years * 2 } }
      - { retry_all: true }
      - expect: { status: completed, variables: { rates: [2, 4] } }

  - name: a running instance gets the latest version
    steps:
      - { deploy: { decision: rate, inputs: [years], expression: years * 2 } }
      - { start: later }
      - { deploy: { decision: rate, inputs: [years], expression: years * 3 } }
      - { complete: wait }
      - expect: { variables: { rates: [3, 6] } }

  - name: a decision needs the latest version of another, and a circle is refused
    steps:
      - { deploy: { decision: discount, expression: "{percent: 50}" } }
      - { decide: price, with: { amount: 10 }, result: 5 }
      - { deploy: { decision: discount, needs: [price], expression: price }, refused: invalid_definition }
      - { deploy: { decision: own, needs: [own], expression: own }, refused: invalid_definition }
      - { deploy: { decision: discount, needs: [absent], expression: absent } }
      - { decide: price, with: { amount: 10 }, refused: not_found }
