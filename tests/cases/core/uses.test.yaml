functions: |
  fn vat(net) {
    if net < 0 { throw "a price cannot be negative"; }
    net / 5.0
  }
  fn limit() { 100 }
  fn label(a, b, c, d) { `${a}${b}${c}${d}` }
  fn own(n) { "the application's" }
processes:
  - process: invoice
    uses: [vat, limit, label, own, absent]
    functions: |
      fn gross(net) { net + vat(net) }
      fn own(n) { "the file's" }
    variables: { vat: null, total: null, parts: null, whose: null }
    nodes:
      start:
        type: start
        form:
          fields:
            net: { type: decimal }
          rules:
            - { check: net < 0 || vat(net) < 1000, fields: [net] }
        next: price
      price:
        type: script_task
        script: |
          vat=vat(net);
          total = gross(net);
          parts = [5, 10].map(|part| part.vat() -vat(net));
          whose = label(own(1), 1, "-", true);
        next: size
      size:
        type: exclusive_gateway
        next: [{ to: large, when: vat(net) > limit() }, done]
      large: { type: script_task, script: "try { absent() } catch { total = 0 }", next: done }
      done: { type: end }
scenarios:
  - name: Code calls them, and the file's own function and variable stay its own
    steps:
      - { start: invoice, with: { net: 10.5 } }
      - expect:
          status: completed
          variables: { vat: 2.1, total: 12.6, parts: [-1.1, -0.1], whose: the file's1-true }
  - name: A form's rule calls them
    steps:
      - { start: invoice, with: { net: 5000 }, refused: invalid_input, fields: [net] }
  - name: One that fails is an incident
    steps:
      - { start: invoice, with: { net: -1 } }
      - expect: { incidents: [price] }
      - { retry: price, with: { net: 5 } }
      - expect: { status: completed, variables: { total: 6 } }
  - name: One that is missing is an incident, which no script can catch
    steps:
      - { start: invoice, with: { net: 1000 } }
      - expect: { incidents: [large], variables: { total: 1200 } }
