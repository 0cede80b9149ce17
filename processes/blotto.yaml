process: blotto
name: Colonel Blotto
description: >-
  Two players secretly divide equal armies among three battlefields. The larger force takes a field,
  and whoever takes at least two fields wins the round. A host sets the number of rounds and the size
  of the armies.

title: ${name_of(player1)} against ${name_of(player2)}
viewers: { users: "[player1, player2]", groups: [spectators] }

roles:
  host: { name: Host }
  player1: { name: Player 1 }
  player2: { name: Player 2 }

variables:
  score1: 0
  score2: 0
  battles: []    # One entry for each round that has been fought.
  winner: null   # Stays null if the game is drawn.
  verdict: null  # The result in words, once the game is over.

functions: |
  // One point for each field taken, but only if that is at least two.
  fn points(army, enemy) {
      let taken = [0, 1, 2].filter(|field| army[field] > enemy[field]).len();
      if taken >= 2 { taken } else { 0 }
  }

  // Whoever has more points; null if they are level.
  fn leader(player1, points1, player2, points2) {
      if points1 > points2 { player1 } else if points2 > points1 { player2 } else { () }
  }

  fn name_of(id) { user(id).name }

  fn announce(winner, contest) {
      if winner == () { `The ${contest} is drawn.` } else { `${name_of(winner)} wins the ${contest}.` }
  }

# A move reaches `battles`, and so this table, only when both moves are in.
summary:
  text: >-
    ${name_of(player1)} ${score1}, ${name_of(player2)} ${score2}.
    ${verdict ?? `Rounds fought: ${battles.len()} of ${rounds}.`}
  if_cancelled: The game was cancelled.
  table:
    rows: battles
    columns:
      Round: row_index + 1
      ${name_of(player1)}'s army: row.army1
      ${name_of(player2)}'s army: row.army2
      ${name_of(player1)}'s points: row.points1
      ${name_of(player2)}'s points: row.points2
      Won by: if row.winner == () { "nobody" } else { name_of(row.winner) }

nodes:
  start:
    type: start
    name: Set up a game
    role: host
    form:
      fields:
        rounds: { type: integer, label: Number of rounds, min: 1 }
        player1: { type: user, label: Player 1, group: Группа МП-15-1 }
        player2: { type: user, label: Player 2, group: Группа МП-15-1 }
      rules:
        - check: player1 != player2
          message: The players must be two different people.
          fields: [player2]
        - check: player1 != host
          message: The host cannot play.
          fields: [player1]
        - check: player2 != host
          message: The host cannot play.
          fields: [player2]
      submit: Start the game
    next: play_round

  play_round:
    type: subprocess
    name: Play a round
    input:
      round: battles.len() + 1
    variables:
      army1: null
      army2: null
      report: null
    next: more_rounds
    nodes:
      round_begins:
        type: start
        name: Round begins
        next: raise_armies

      raise_armies:
        type: user_task
        name: Raise the armies
        description: Round ${round} of ${rounds}. Both players get an army of the size that you give.
        role: host
        form:
          fields:
            soldiers: { type: integer, label: Soldiers in each army, min: 3 }
          submit: Open the round
        next: both_move

      both_move:
        type: parallel_gateway
        next: [move1, move2]

      # Both moves use the same form. `output` keeps its values inside each task, so they cannot mix.
      move1: &move
        type: user_task
        name: Deploy your army
        description: >-
          Round ${round} of ${rounds}. Divide your ${soldiers} soldiers among the three fields,
          with at least one on each. Your opponent sees your move only after making theirs.
        role: player1
        form:
          fields:
            field1: &field
              type: integer
              label: Soldiers on field 1
              min: 1
              max: ${soldiers}
              secret: true
            field2: { <<: *field, label: Soldiers on field 2 }
            field3: { <<: *field, label: Soldiers on field 3 }
          rules:
            - check: field1 + field2 + field3 == soldiers
              message: The three fields must add up to ${soldiers}.
              fields: [field1, field2, field3]
          show:
            Left to place: soldiers - (field1 ?? 0) - (field2 ?? 0) - (field3 ?? 0)
          submit: Send the army
        output:
          army1: "[field1, field2, field3]"
        next: both_moved

      move2:
        <<: *move
        role: player2
        output:
          army2: "[field1, field2, field3]"

      both_moved:
        type: parallel_gateway
        next: fight

      fight:
        type: script_task
        name: Fight the battle
        script: |
          let points1 = points(army1, army2);
          let points2 = points(army2, army1);
          let victor = leader(player1, points1, player2, points2);

          score1 += points1;
          score2 += points2;
          battles.push(#{ army1: army1, army2: army2, points1: points1, points2: points2, winner: victor });

          report = announce(victor, "round")
              + ` ${name_of(player1)} sent ${army1} and scores ${points1}.`
              + ` ${name_of(player2)} sent ${army2} and scores ${points2}.`;
        note: ${report}
        next: report_round

      report_round:
        type: subprocess
        name: Report the round
        next: round_over
        nodes:
          report_begins: { type: start, name: Battle fought, next: tell_round }
          tell_round:
            type: parallel_gateway
            next: [round_result_host, round_result1, round_result2]
          round_result_host: &round_result
            type: user_task
            name: Read the round's result
            description: Round ${round} of ${rounds}. ${report}
            role: host
            form: { submit: OK }
            next: round_told
          round_result1: { <<: *round_result, role: player1 }
          round_result2: { <<: *round_result, role: player2 }
          round_told: { type: parallel_gateway, next: report_over }
          report_over: { type: terminate, name: All told }

      round_over:
        type: terminate
        name: Round over

  more_rounds:
    type: exclusive_gateway
    name: More rounds?
    next:
      - { to: play_round, when: battles.len() < rounds, name: "yes" }
      - { to: name_winner, name: "no" }

  name_winner:
    type: script_task
    name: Name the winner
    script: |
      winner = leader(player1, score1, player2, score2);
      verdict = announce(winner, "game");
    note: ${verdict}
    next: tell_game

  tell_game:
    type: parallel_gateway
    next: [game_result_host, game_result1, game_result2]

  game_result_host: &game_result
    type: user_task
    name: Read the game's result
    description: ${verdict} In all, ${name_of(player1)} scored ${score1} and ${name_of(player2)} scored ${score2}.
    role: host
    form: { submit: OK }
    next: game_told
  game_result1: { <<: *game_result, role: player1 }
  game_result2: { <<: *game_result, role: player2 }

  game_told:
    type: parallel_gateway
    next: game_over

  game_over:
    type: terminate
    name: Game over
