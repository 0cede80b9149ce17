processes: [shipping.dmn, loan.dmn]

scenarios:
  - name: as Camunda 7 writes it, a decision reads the outputs of those that it needs
    steps:
      - { decide: carrier, with: { weight: 2, country: DE }, result: [Post, Bike], rules: [1, 3] }
      - { decide: carrier, with: { weight: 50, country: FR }, result: [Lorry to FR], rules: [2] }
      - { decide: parcel, with: { weight: 2 }, result: { size: small, fee: 4 } }
      - { decide: carrier, with: { country: DE }, refused: invalid_input, fields: [weight] }

  - name: standard DMN has types, odd names, contexts, functions and invocations
    steps:
      - decide: offer
        with: { Loan: { amount: 1200, first day: "2026-01-31" }, Set-up fee: 10 }
        result: { Monthly rate: 110, Due: "2026-02-28" }
      - { decide: offer, with: { Loan: { amount: much }, Set-up fee: 10 }, refused: invalid_input, fields: [Loan] }
