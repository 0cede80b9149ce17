process: invoice
uses: [vat]

roles:
  clerk: {}
  approver: { group: managers, except: [clerk] }

variables: { gross: null, reference: null }

nodes:
  enter:
    type: start
    role: clerk
    form:
      fields:
        supplier: { type: text }
        net: { type: decimal, min: 0.01 }
    next: add_vat
  add_vat: { type: script_task, script: gross = net + vat(net), next: approve }
  approve:
    type: user_task
    name: Pay ${gross} to ${supplier}?
    role: approver
    form:
      fields:
        approved: { type: boolean }
    next: decide
  decide: { type: exclusive_gateway, next: [{ to: pay, when: approved }, refused] }
  pay:
    type: service_task
    job: payment
    input: { payee: supplier, amount: gross }
    output: { reference: bank_reference }
    next: paid
  paid: { type: terminate }
  refused: { type: terminate }
