processes: [blotto.yaml]

directory:
  groups:
    Группа МП-15-1: [anna, boris, vera]

scenarios:
  - name: the host picks one or more rounds and two other people from the group
    steps:
      - { start: blotto, as: host, with: { rounds: 0, player1: anna, player2: boris }, refused: invalid_input, fields: [rounds] }
      - { start: blotto, as: host, with: { rounds: 1, player1: zoe, player2: yuri }, refused: invalid_input, fields: [player1, player2] }
      - { start: blotto, as: host, with: { rounds: 1, player1: anna, player2: anna }, refused: invalid_input, fields: [player2] }
      - { start: blotto, as: vera, with: { rounds: 1, player1: vera, player2: boris }, refused: invalid_input, fields: [player1] }
      - { start: blotto, as: vera, with: { rounds: 1, player1: anna, player2: vera }, refused: invalid_input, fields: [player2] }
      - { start: blotto, as: vera, with: { rounds: 1, player1: anna, player2: boris } }
      - expect: { tasks: { vera: [raise_armies], anna: [], boris: [] } }

  - name: the host opens a round with three or more soldiers
    steps:
      - &one_round { start: blotto, as: host, with: { rounds: 1, player1: anna, player2: boris } }
      - { complete: raise_armies, as: anna, with: { soldiers: 6 }, refused: forbidden }
      - { complete: raise_armies, as: host, with: { soldiers: 2 }, refused: invalid_input, fields: [soldiers] }
      - { complete: raise_armies, as: host, with: { soldiers: 3 } }
      - expect: { tasks: { host: [], anna: [move1], boris: [move2], vera: [] } }

  - name: a move is three positive whole numbers that add up to the army
    steps:
      - *one_round
      - &six_soldiers { complete: raise_armies, as: host, with: { soldiers: 6 } }
      - { complete: move1, as: anna, with: { field1: 0, field2: 3, field3: 3 }, refused: invalid_input, fields: [field1] }
      - { complete: move1, as: anna, with: { field1: 2, field2: 1.5, field3: 2.5 }, refused: invalid_input, fields: [field2, field3] }
      - { complete: move1, as: anna, with: { field1: 2, field2: 2, field3: 1 }, refused: invalid_input, fields: [field1, field2, field3] }
      - { complete: move2, as: boris, with: { field1: 2, field2: 2, field3: 3 }, refused: invalid_input, fields: [field1, field2, field3] }
      - expect: { tokens: [move1, move2] }

  - name: either player may move first, and only for themselves
    steps:
      - *one_round
      - *six_soldiers
      - { complete: move1, as: boris, with: { field1: 1, field2: 1, field3: 4 }, refused: forbidden }
      - &boris_114 { complete: move2, as: boris, with: { field1: 1, field2: 1, field3: 4 } }
      - expect: { tokens: [move1, both_moved], tasks: { boris: [] }, variables: { battles: [] } }
      - &anna_222 { complete: move1, as: anna, with: { field1: 2, field2: 2, field3: 2 } }
      - expect: { variables: { score1: 2, score2: 0 } }

  - name: one field each and one drawn scores nothing
    steps:
      - *one_round
      - *six_soldiers
      - *anna_222
      - { complete: move2, as: boris, with: { field1: 1, field2: 2, field3: 3 } }
      - expect: { variables: { score1: 0, score2: 0 }, ran: { fight: 1 } }

  - name: the next round waits until all three have read the result
    steps:
      - &two_rounds { start: blotto, as: host, with: { rounds: 2, player1: anna, player2: boris } }
      - *six_soldiers
      - *anna_222
      - *boris_114
      - expect: { tasks: { host: [round_result_host], anna: [round_result1], boris: [round_result2] } }
      - &host_reads { complete: round_result_host, as: host }
      - &boris_reads { complete: round_result2, as: boris }
      - expect: { tasks: { host: [], anna: [round_result1], boris: [] } }
      - &anna_reads { complete: round_result1, as: anna }
      - expect: { tokens: [raise_armies] }

  - name: the higher total wins, and the game ends once all three are told
    steps:
      - *one_round
      - *six_soldiers
      - *anna_222
      - *boris_114
      - *host_reads
      - *anna_reads
      - *boris_reads
      - expect:
          variables: { winner: anna, score1: 2, score2: 0 }
          tasks: { host: [game_result_host], anna: [game_result1], boris: [game_result2] }
      - { complete: game_result2, as: boris }
      - { complete: game_result_host, as: host }
      - expect: { status: running }
      - { complete: game_result1, as: anna }
      - expect: { status: completed, tokens: [] }

  - name: the second player can win
    steps:
      - *one_round
      - &ten_soldiers { complete: raise_armies, as: host, with: { soldiers: 10 } }
      - &anna_811 { complete: move1, as: anna, with: { field1: 8, field2: 1, field3: 1 } }
      - &boris_343 { complete: move2, as: boris, with: { field1: 3, field2: 4, field3: 3 } }
      - *host_reads
      - *anna_reads
      - *boris_reads
      - expect: { variables: { winner: boris, score1: 0, score2: 2 } }

  - name: each round has its own army, and equal totals draw
    steps:
      - *two_rounds
      - *six_soldiers
      - *anna_222
      - *boris_114
      - *host_reads
      - *anna_reads
      - *boris_reads
      - *ten_soldiers
      - *anna_811
      - *boris_343
      - *host_reads
      - *anna_reads
      - *boris_reads
      - expect:
          variables: { winner: null, score1: 2, score2: 2, verdict: The game is drawn. }
          tokens: [game_result_host, game_result1, game_result2]
