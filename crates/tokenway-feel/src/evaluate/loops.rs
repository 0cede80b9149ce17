//! Going through a list: filters, `for`, `some` and `every`.

use std::sync::Arc;

use tokenway_script::Fault;

use super::{BINDING_COST, Evaluator, Outcome, Scope, VALUE_COST};
use crate::operators::{calculate, negate};
use crate::{Datum, Expr, FreeNames, Iteration, Operator, Quantifier, functions, temporal};

impl Evaluator<'_> {
    pub(super) fn filter(&mut self, list: &Expr, condition: &Expr, scope: Scope) -> Outcome {
        let list = self.evaluate(list, scope)?;
        if list.is_null() {
            return Ok(list);
        }
        let items = list.items();
        // An empty list still has to tell a place from a condition.
        let tried = if items.is_empty() { &[Datum::Null][..] } else { items };
        let mut kept = Vec::new();
        for (place, item) in tried.iter().enumerate() {
            let mut inner = self.bind(scope, "item".into(), item.clone())?;
            if let Datum::Context(entries) = item {
                for (key, entry) in entries.iter() {
                    inner = self.bind(inner, key.clone(), entry.clone())?;
                }
            }
            match self.evaluate(condition, inner)? {
                number @ Datum::Number(_) if place == 0 => {
                    return Ok(functions::position(&number, items.len()).map(|index| items[index].clone()).into());
                }
                Datum::Bool(true) if !items.is_empty() => kept.push(item.clone()),
                _ => {}
            }
        }
        Ok(Datum::List(kept.into()))
    }

    pub(super) fn repeat(
        &mut self,
        quantifier: Quantifier,
        iterations: &[Iteration],
        body: &Expr,
        scope: Scope,
    ) -> Outcome {
        let mut scopes = vec![scope];
        for iteration in iterations {
            let mut inner = Vec::new();
            for outer in scopes {
                let Some(items) = self.domain(iteration, outer)? else { return Ok(Datum::Null) };
                for item in items.iter() {
                    inner.push(self.bind(outer, iteration.name.clone(), item.clone())?);
                }
            }
            scopes = inner;
        }
        let reads_partial = quantifier == Quantifier::For && FreeNames::of(body).has("partial");
        let mut results: Vec<Datum> = Vec::new();
        for mut scope in scopes {
            if reads_partial {
                self.spend(results.len() * VALUE_COST)?;
                scope = self.bind(scope, "partial".into(), results.iter().cloned().collect())?;
            }
            let result = self.evaluate(body, scope)?;
            self.weigh_at(&result, 1)?;
            results.push(result);
        }
        let answers = results.iter().map(Datum::truth);
        Ok(match quantifier {
            Quantifier::For => Datum::List(results.into()),
            Quantifier::Some => crate::operators::any(answers).into(),
            Quantifier::Every => crate::operators::all(answers).into(),
        })
    }

    /// What a loop's name goes through, upward or downward.
    fn domain(&mut self, iteration: &Iteration, scope: Scope) -> Result<Option<Arc<[Datum]>>, Fault> {
        let first = self.evaluate(&iteration.over, scope)?;
        let Some(last) = &iteration.last else {
            return Ok(match first {
                Datum::Null | Datum::Range(_) => None,
                Datum::List(items) => Some(items),
                single => Some([single].into()),
            });
        };
        let last = self.evaluate(last, scope)?;
        let (steps, unit) = match (&first, first.whole().zip(last.whole())) {
            (_, Some((first, last))) => (last.saturating_sub(first), Datum::from(1_i64)),
            (Datum::Date(_), _) if last.kind() == first.kind() => {
                let days = temporal::distance(&last, &first).unwrap_or_default().as_hours() / 24;
                (days, Datum::Duration(jiff::SignedDuration::from_hours(24)))
            }
            _ => return Ok(None),
        };
        self.spend(usize::try_from(steps.unsigned_abs()).unwrap_or(usize::MAX).saturating_mul(BINDING_COST))?;
        let step = if steps < 0 { negate(&unit) } else { unit };
        let mut items = vec![first];
        for place in 0..steps.unsigned_abs() as usize {
            items.push(calculate(&items[place], Operator::Add, &step)?);
        }
        Ok(Some(items.into()))
    }
}
