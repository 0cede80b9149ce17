processes:
  - { decision: one, outputs: [percent], rules: [[5]] }
  - { decision: two, outputs: [percent, why], rules: [[5, sale]] }
  - { decision: late, inputs: [due], expression: due < today() }
  - { decision: early, inputs: [at], expression: 'at < date and time("2026-06-01T00:00:00")' }
  - { decision: over, inputs: [amount, limit], outputs: [o], rules: [["> limit", "-", board]] }

scenarios:
  - name: an output that a needed decision does not have is refused
    steps:
      - { deploy: { decision: t, needs: [one], expression: one.percent }, refused: invalid_definition }
      - { deploy: { decision: t, needs: [two], expression: two.percnt }, refused: invalid_definition }
      - { deploy: { decision: t, needs: [one, two], expression: one + two.percent } }
      - { decide: t, result: 10 }

  - name: text beside a date is a date, and other types have no order
    steps:
      - { decide: late, with: { due: "1999-01-01" }, result: true }
      - { decide: early, with: { at: "2026-05-01T10:00:00Z" }, result: true }
      - { decide: late, with: { due: 01/01/1999 }, refused: decision_failed }
      - { decide: over, with: { amount: "5000", limit: 10 }, refused: decision_failed }
