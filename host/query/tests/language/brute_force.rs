//! Random conditions on small fields, judged by trying every event and every value of the state.

use fastrand::Rng;
use hwtrace_query::{Condition, Field, Formula, Kind, Label, Occasion, Operand, Subject, Type};

use crate::sample::{check, field, integer, subject, unsigned};

const OPERATORS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
const STATE: usize = 2;
/// The values of the label `odd`.
const ODD: [i64; 3] = [1, 5, 6];

/// Each field's subject, position, path, width and least value.
const FIELDS: [(usize, usize, &str, u32, i64); 5] = [
    (0, 0, "a.x", 3, 0),
    (0, 1, "a.signed", 2, -2),
    (0, 2, "a.list", 2, 0),
    (1, 0, "b.x", 2, 0),
    (STATE, 0, "p.value", 2, 0),
];

fn subjects() -> Vec<Subject> {
    let labels = vec![Label {
        name: "odd".into(),
        values: vec![1..=1, 5..=6],
    }];
    let x = field(
        "x",
        Type::Integer {
            bits: 3,
            signed: false,
            radix: 10,
            labels,
        },
    );
    let list = Field {
        is_list: true,
        ..unsigned("list", 2)
    };
    vec![
        subject(
            "a",
            Kind::Plain,
            &[x, integer("signed", 2, true, &[]), list],
        ),
        subject("b", Kind::Plain, &[unsigned("x", 2)]),
        subject("p", Kind::State, &[unsigned("value", 2)]),
        subject("c", Kind::Plain, &[]),
    ]
}

/// An event, and the values of each of [`FIELDS`] then. Another event's fields have none.
struct Moment {
    event: usize,
    values: [Vec<i64>; 5],
}

fn moments() -> Vec<Moment> {
    let mut moments = Vec::new();
    for state in 0..4 {
        let mut add = |event, [x, signed, list, other]: [Vec<i64>; 4]| {
            let values = [x, signed, list, other, vec![state]];
            moments.push(Moment { event, values });
        };
        for bits in 0..512 {
            let list = (0..4)
                .filter(|element| bits >> (5 + element) & 1 == 1)
                .collect();
            add(0, [vec![bits & 7], vec![(bits >> 3 & 3) - 2], list, vec![]]);
        }
        (0..4).for_each(|x| add(1, [vec![], vec![], vec![], vec![x]]));
        [STATE, 3]
            .into_iter()
            .for_each(|event| add(event, Default::default()));
    }
    moments
}

enum Random {
    Name(usize),
    Test {
        field: usize,
        mask: Option<i64>,
        operator: &'static str,
        value: i64,
    },
    Odd {
        is_equal: bool,
    },
    Not(Box<Random>),
    All(Vec<Random>),
    Any(Vec<Random>),
}

impl Random {
    fn new(rng: &mut Rng, depth: u32) -> Self {
        let parts = |rng: &mut Rng| {
            (0..rng.usize(2..=3))
                .map(|_| Self::new(rng, depth - 1))
                .collect()
        };
        match rng.u32(if depth == 0 { 0..10 } else { 7..20 }) {
            0 => Self::Name(rng.choice([0, 0, 0, 1, STATE]).unwrap()),
            1 => Self::Odd {
                is_equal: rng.bool(),
            },
            2..10 => {
                let field = rng.choice([0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 4, 4]).unwrap();
                let (.., bits, least) = FIELDS[field];
                let mask = (rng.u8(..3) == 0).then(|| rng.i64(1..1 << bits));
                let value = rng.i64(0..1 << bits);
                let value = mask.map_or(value + least, |mask| value & (mask | rng.i64(0..2)));
                let operator = rng.choice(OPERATORS).unwrap();
                Self::Test {
                    field,
                    mask,
                    operator,
                    value,
                }
            }
            10..13 => Self::Not(Box::new(Self::new(rng, depth - 1))),
            13..18 => Self::All(parts(rng)),
            _ => Self::Any(parts(rng)),
        }
    }

    fn text(&self) -> String {
        let join = |parts: &[Self], sign| {
            format!(
                "({})",
                Vec::from_iter(parts.iter().map(Self::text)).join(sign)
            )
        };
        match self {
            Self::Name(event) => ["a", "b", "p"][*event].into(),
            Self::Test {
                field,
                mask,
                operator,
                value,
            } => {
                let mask = mask.map_or(String::new(), |mask| format!(" & {mask}"));
                format!("{}{mask} {operator} {value}", FIELDS[*field].2)
            }
            Self::Odd { is_equal } => format!("a.x {} odd", if *is_equal { "==" } else { "!=" }),
            Self::Not(inner) => format!("!({})", inner.text()),
            Self::All(parts) => join(parts, " && "),
            Self::Any(parts) => join(parts, " || "),
        }
    }

    fn holds(&self, moment: &Moment) -> bool {
        match self {
            Self::Name(event) => moment.event == *event,
            Self::Test {
                field,
                mask,
                operator,
                value,
            } => (moment.values[*field].iter())
                .any(|found| compare(found & mask.unwrap_or(-1), operator, *value)),
            Self::Odd { is_equal } => moment.values[0]
                .iter()
                .any(|x| ODD.contains(x) == *is_equal),
            Self::Not(inner) => !inner.holds(moment),
            Self::All(parts) => parts.iter().all(|part| part.holds(moment)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(moment)),
        }
    }

    /// Whether it, or a part of it that is not negated, holds at no moment.
    fn has_impossible_part(&self, moments: &[Moment]) -> bool {
        let in_parts = match self {
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().any(|it| it.has_impossible_part(moments))
            }
            _ => false,
        };
        in_parts || !moments.iter().any(|moment| self.holds(moment))
    }

    fn reads_state(&self) -> bool {
        match self {
            Self::Test { field, .. } => FIELDS[*field].0 == STATE,
            Self::Name(_) | Self::Odd { .. } => false,
            Self::Not(inner) => inner.reads_state(),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(Self::reads_state),
        }
    }
}

fn compare(left: i64, operator: &str, right: i64) -> bool {
    operator.contains('<') && left < right
        || operator.contains('>') && left > right
        || operator.ends_with('=') && (left == right) == (operator != "!=")
}

fn formula_holds(formula: &Formula, moment: &Moment) -> bool {
    let test = match formula {
        Formula::Test(test) => test,
        Formula::Not(inner) => return !formula_holds(inner, moment),
        Formula::All(parts) => return parts.iter().all(|part| formula_holds(part, moment)),
        Formula::Any(parts) => return parts.iter().any(|part| formula_holds(part, moment)),
    };
    assert!([moment.event, STATE].contains(&test.subject));
    let field = FIELDS
        .iter()
        .position(|it| (it.0, it.1) == (test.subject, test.field));
    let mask = test.mask.as_ref().map_or(-1, |it| it.try_into().unwrap());
    let operator = test.operator.symbol();
    (moment.values[field.unwrap()].iter()).any(|&value| match &test.operand {
        Operand::Integer(operand) => compare(value & mask, operator, operand.try_into().unwrap()),
        Operand::Label(ranges) => {
            ranges.iter().any(|it| it.contains(&value.into())) == (operator == "==")
        }
        other => panic!("{other:?}"),
    })
}

fn happens(condition: &Condition, moment: &Moment) -> bool {
    let mut cases = condition.steps[0].cases.iter();
    cases.any(|it| {
        it.occasion == Occasion::Subject(moment.event) && formula_holds(&it.formula, moment)
    })
}

#[test]
fn exactly_the_impossible_is_refused_and_the_rest_means_what_it_says() {
    let (subjects, moments) = (subjects(), moments());
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..4000 {
        let random = Random::new(&mut Rng::with_seed(seed), 1 + seed as u32 % 3);
        let text = random.text();
        let result = check(&text, &subjects);
        if result.as_ref().is_err_and(|it| it.cause.starts_with("&&")) {
            continue;
        }
        assert_eq!(
            result.is_err(),
            random.has_impossible_part(&moments),
            "{text}: {result:?}"
        );
        let Ok(condition) = result else {
            refused += 1;
            continue;
        };
        accepted += 1;
        // A test of a state alone is not repeated at every other event.
        let is_exact = !random.reads_state();
        let mut found = moments
            .iter()
            .map(|it| (happens(&condition, it), random.holds(it)));
        assert!(found.clone().any(|(happens, _)| happens), "{text}");
        assert!(
            found.all(|(happens, holds)| happens == holds || holds && !is_exact),
            "{text}"
        );
    }
    assert!(accepted > 2000 && refused > 500, "{accepted}, {refused}");
}
