directory:
  groups: { managers: [boris], staff: [anna, boris] }
  users: { anna: Anna Orlova }

processes:
  - process: claim
    title: ${user(claimant).name} claims ${amount}
    roles: { claimant: {} }
    variables: { urgency: 80, bids: [5, 9, 7], unit: EUR }
    summary:
      text: Waiting for ${claimant}
      if_cancelled: Called off at ${amount}
      show: { "Amount in ${unit}": amount }
      table:
        rows: bids
        highlight: row > 6
        columns: { "Bid in ${unit}": row }
    nodes:
      start: { type: start, role: claimant, form: { fields: { amount: { type: integer } } }, note: "Asked for ${amount}", next: review }
      review:
        type: user_task
        role: claimant
        priority: ${urgency}
        note: Cut by ${cut}
        form:
          submit: Send ${amount}
          show: { Bids: bids, Left: amount - cut, Safe: "amount - (cut ?? 0)" }
          fields:
            cut: { type: integer }
            agreed: { type: boolean, buttons: true, labels: [Agree, Refuse] }
        next: lower
      lower: { type: script_task, script: amount -= cut, note: "Now ${amount}", next: choose }
      choose: { type: exclusive_gateway, note: '${if agreed { "" } else { "Not agreed" }}', next: [{ to: paid, when: agreed }, refused] }
      paid: { type: end, name: Paid, note: Paid }
      refused: { type: terminate, note: Refused }

  - process: faulty
    title: Order ${order.number}
    variables: { order: null, urgency: null, divisor: 1 }
    nodes:
      start: { type: start, next: ask }
      ask: { type: user_task, priority: "${urgency}", next: divide }
      divide: { type: task, note: "Gives ${6 / divisor}", next: done }
      done: { type: end }

  - process: nested
    variables: { total: 0 }
    nodes:
      start: { type: start, next: split }
      split: { type: parallel_gateway, next: [early, inner] }
      early: { type: end }
      inner:
        type: subprocess
        each: { in: "[1, 2]", as: item, sequential: true }
        output: { total: total + item }
        note: Item ${item} makes ${total}
        nodes:
          begin: { type: start, next: finish }
          finish: { type: end }
        next: wait
      wait:
        type: user_task
        boundary:
          late: { after: 1h, note: Too late, next: expired }
        next: done
      done: { type: end }
      expired: { type: end }

  - process: people
    variables: { known: null, stranger: null, nobody: 1, user: anna }
    nodes:
      start: { type: start, next: look }
      look: { type: script_task, script: 'known = user(user); stranger = user("zoe"); nobody = user(());', next: done }
      done: { type: end }

  - process: own_user
    variables: { found: null }
    functions: |
      fn user(id) { "own " + id }
    nodes:
      start: { type: start, next: look }
      look: { type: script_task, script: 'found = [user("anna"), ["vera"].map(user)];', next: done }
      done: { type: end }

  - process: quorum
    variables: { asked: [anna, boris, vera] }
    nodes:
      start: { type: start, next: sign }
      sign:
        type: user_task
        each:
          in: asked
          as: signer
          collect: { into: signed, value: signer }
          until: signed.filter(|id| id != () && "board" in user(id).groups).len() == 2
        next: done
      done: { type: end }

scenarios:
  - name: the title follows the variables, and notes stay as they were written
    steps:
      - { start: claim, as: anna, with: { amount: 90 } }
      - expect:
          title: Anna Orlova claims 90
          outcome: ""
          texts: { review: { submit: Send 90, priority: 80, show: { Bids: [5, 9, 7], Left: null, Safe: 90 } } }
          summary: { show: { Amount in EUR: 90 }, columns: [Bid in EUR], highlighted: [1, 2] }
      - { complete: review, as: anna, with: { cut: 20, agreed: true } }
      - expect: { title: Anna Orlova claims 70, outcome: paid, notes: [Asked for 90, Cut by 20, Now 70, Paid] }

  - name: a terminate is an outcome too
    steps:
      - { start: claim, as: boris, with: { amount: 5 } }
      - { complete: review, as: boris, with: { cut: 0, agreed: false } }
      - expect: { title: boris claims 5, outcome: refused, notes: [Asked for 5, Cut by 0, Now 5, Not agreed, Refused] }

  - name: a cancelled instance has its own text, no outcome and no highlight
    steps:
      - { start: claim, as: anna, with: { amount: 90 } }
      - cancel: true
      - expect: { outcome: "", summary: { text: Called off at 90, highlighted: [] } }

  - name: a title that fails stops nothing, and a null priority is the default
    steps:
      - start: faulty
      - expect: { title: Order …, incidents: [], texts: { ask: { priority: 50 } } }
      - set: { order: { number: 7 } }
      - expect: { title: Order 7 }

  - name: a priority out of range is an incident
    steps:
      - { start: faulty, with: { urgency: 101 } }
      - expect: { incidents: [ask] }
      - { retry: ask, with: { urgency: -1 } }
      - expect: { incidents: [ask] }
      - { retry: ask, with: { urgency: 2.5 } }
      - expect: { incidents: [ask] }
      - { retry: ask, with: { urgency: 0 } }
      - expect: { incidents: [], texts: { ask: { priority: 0 } } }

  - name: a note that fails is an incident, and is written once after the retry
    steps:
      - { start: faulty, with: { divisor: 0 } }
      - complete: ask
      - expect: { incidents: [divide], notes: [] }
      - { retry: divide, with: { divisor: 2 } }
      - expect: { outcome: done, notes: [Gives 3], ran: { divide: 1 } }

  - name: the outcome is the last top-level end, and each item has a note that sees its output
    steps:
      - start: nested
      - expect: { outcome: "", notes: [Item 1 makes 1, Item 2 makes 3] }
      - advance: 1h
      - expect: { outcome: expired, notes: [Item 1 makes 1, Item 2 makes 3, Too late] }

  - name: code can look a user up, also beside a variable called user
    steps:
      - start: people
      - expect:
          variables:
            known: { id: anna, name: Anna Orlova, email: null, manager: null, groups: [staff] }
            stranger: { id: zoe, name: zoe, email: null, manager: null, groups: [] }
            nobody: null

  - name: a file's own function called user wins
    steps:
      - start: own_user
      - expect: { variables: { found: [own anna, [own vera]] } }

  - name: until asks the directory afresh after each item
    steps:
      - start: quorum
      - complete: sign
      - directory: { groups: { board: [anna, boris] } }
      - complete: sign
      - expect: { status: completed }
