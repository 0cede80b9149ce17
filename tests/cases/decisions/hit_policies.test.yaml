processes:
  - decision: unique
    inputs: [category, amount]
    outputs: [level]
    rules:
      - [travel, <= 1000, manager]
      - [travel, "> 1000", director]
      - [not(travel), "-", finance]
      - [gifts, "-", board]
  - decision: first
    inputs: [n]
    outputs: [size, fee]
    hit: first
    rules: &sizes
      - ["> 0", small, 1]
      - ["> 100", large, n / 10]
      - ["> 10", medium, 5]
  - decision: priority
    inputs: [n]
    outputs: &ranked [{ name: size, values: [large, medium, small], default: none }, fee]
    hit: priority
    rules: *sizes
  - { decision: output_order, inputs: [n], outputs: *ranked, hit: output_order, rules: *sizes }
  - { decision: rule_order, inputs: [n], outputs: [size, fee], hit: rule order, rules: *sizes }
  - decision: any
    inputs: [n]
    outputs: [points]
    hit: any
    rules: &points
      - ["> 0", 2]
      - ["> 10", 2]
      - ["> 100", 0.5]
  - { decision: collect, inputs: [n], outputs: [points], hit: collect, rules: *points }
  - { decision: sum, inputs: [n], outputs: [points], hit: collect_sum, rules: *points }
  - { decision: min, inputs: [n], outputs: [points], hit: collect_min, rules: *points }
  - { decision: max, inputs: [n], outputs: [points], hit: C>, rules: *points }
  - { decision: count, inputs: [n], outputs: [points], hit: collect_count, rules: *points }
  - decision: cells
    inputs: [n, day, kind, limit]
    outputs: [passed]
    hit: collect
    rules:
      - ["[1..5)", "-", "-", "-", range]
      - ["7, > 100", "-", "-", "-", either]
      - ["not(1, 7)", "-", "-", "-", neither]
      - ["odd(?) and ? > 5", "-", "-", "-", odd]
      - ["> limit", "-", "-", "-", over the limit]
      - [null, "-", "-", "-", unset]
      - ["-", ">= 2026-03-01", "-", "-", 'day + @"P1D"']
      - ["-", "-", "first class, semi-annual, 007", "-", '"limit"']

scenarios:
  - name: unique allows one rule
    steps:
      - { decide: unique, with: { category: travel, amount: 1000 }, result: manager, rules: [1] }
      - { decide: unique, with: { category: travel, amount: 1000.01 }, result: director, rules: [2] }
      - { decide: unique, with: { category: food, amount: null }, result: finance, rules: [3] }
      - { decide: unique, with: { category: travel, amount: null }, result: null, rules: [] }
      - { decide: unique, with: { category: gifts, amount: 5 }, refused: decision_failed }

  - name: a missing, mistyped or ill-typed input is refused
    steps:
      - { decide: unique, with: { category: travel }, refused: invalid_input, fields: [amount] }
      - { decide: unique, with: { category: travel, amont: 5 }, refused: invalid_input, fields: [amont, amount] }
      - { decide: unique, with: { category: travel, amount: "5" }, refused: invalid_input, fields: [amount] }
      - { decide: uniqe, refused: not_found }

  - name: first, priority and any give one hit
    steps:
      - { decide: first, with: { n: 200 }, result: { size: small, fee: 1 }, rules: [1] }
      - { decide: priority, with: { n: 205 }, result: { size: large, fee: 20.5 }, rules: [2] }
      - { decide: priority, with: { n: 0 }, result: { size: none, fee: null }, rules: [] }
      - { decide: any, with: { n: 50 }, result: 2, rules: [1, 2] }
      - { decide: any, with: { n: 500 }, refused: decision_failed }

  - name: the orders and collect give lists
    steps:
      - decide: output_order
        with: { n: 200 }
        result: [{ size: large, fee: 20 }, { size: medium, fee: 5 }, { size: small, fee: 1 }]
        rules: [2, 3, 1]
      - { decide: rule_order, with: { n: 50 }, result: [{ size: small, fee: 1 }, { size: medium, fee: 5 }], rules: [1, 3] }
      - { decide: collect, with: { n: 500 }, result: [2, 2, 0.5] }
      - { decide: collect, with: { n: 0 }, result: [] }

  - name: collect aggregates
    steps:
      - { decide: sum, with: { n: 500 }, result: 4.5, rules: [1, 2, 3] }
      - { decide: min, with: { n: 500 }, result: 0.5 }
      - { decide: max, with: { n: 500 }, result: 2 }
      - { decide: count, with: { n: 500 }, result: 3 }
      - { decide: sum, with: { n: 0 }, result: null }
      - { decide: count, with: { n: 0 }, result: 0 }

  - name: cells are FEEL's tests, and words alone are text
    steps:
      - { decide: cells, with: { n: 1, day: "2026-02-28", kind: x, limit: 6 }, result: [range] }
      - { decide: cells, with: { n: 5, day: "2026-03-31", kind: x, limit: 6 }, result: [neither, "2026-04-01"] }
      - { decide: cells, with: { n: 7, day: null, kind: "007", limit: 6 }, result: [either, odd, over the limit, limit] }
      - { decide: cells, with: { n: null, day: null, kind: semi-annual, limit: 6 }, result: [neither, unset, limit] }
      - { decide: cells, with: { n: 1, day: soon, kind: x, limit: 6 }, refused: invalid_input, fields: [day] }
