//! A product of two pairings whose points of G2 are known in advance, which is what verifying a
//! signature takes.
//!
//! blst runs one Miller loop for each prepared point. Here both share one loop, and so its squarings,
//! as in Scott's "Pairing Implementation Revisited". The field arithmetic and the final exponentiation
//! are blst's.
//!
//! Fp12 is Fp2 with an element w whose sixth power is 1 + u. The final exponentiation turns every
//! factor from a proper subfield into 1, so lines may be scaled by such factors.

use std::iter;

use blst::{blst_fp6, blst_fp12};
use blstrs::{Fp, Fp2, Fp12, G1Projective, G2Projective};
use ff::{BatchInvert, Field};
use group::Group;

/// The absolute value of the curve's parameter. Its sign would only invert the product.
const LOOP_COUNT: u64 = 0xd201_0000_0001_0000;

/// What Miller's loop does to its running multiple of the point of G2.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Double,
    Add,
}

fn steps() -> impl Iterator<Item = Step> {
    (0..LOOP_COUNT.ilog2()).rev().flat_map(|bit| {
        iter::once(Step::Double).chain((LOOP_COUNT >> bit & 1 == 1).then_some(Step::Add))
    })
}

/// The line `y = slope * x + intercept` on the twisted curve.
#[derive(Clone, Copy)]
struct Line {
    slope: Fp2,
    intercept: Fp2,
}

/// The lines of Miller's loop for one point of G2.
#[derive(Clone)]
pub(crate) struct Lines(Vec<Line>);

impl Lines {
    /// `point` must be in the subgroup.
    pub(crate) fn new(point: &G2Projective) -> Self {
        let mut multiple = *point;
        let before_each_step = Vec::from_iter(steps().map(|step| {
            let next = if step == Step::Double { multiple.double() } else { multiple + point };
            *std::mem::replace(&mut multiple, next).as_ref()
        }));
        // blst shares one inversion among all points, and blstrs does not.
        let affine = blst::p2_affines::from(&before_each_step);
        let points = Vec::from_iter(
            affine.as_slice().iter().map(|point| (Fp2::from(point.x), Fp2::from(point.y))),
        );
        let (first_x, first_y) = points[0];
        let (rises, mut runs): (Vec<_>, Vec<_>) = iter::zip(steps(), &points)
            .map(|(step, (x, y))| match step {
                Step::Double => (x.square().mul3(), y.double()),
                Step::Add => (y - first_y, x - first_x),
            })
            .unzip();
        runs.iter_mut().batch_invert();
        let slopes = iter::zip(rises, runs).map(|(rise, inverse_run)| rise * inverse_run);
        let line = |(slope, (x, y)): (Fp2, (Fp2, Fp2))| Line { slope, intercept: y - slope * x };
        Self(slopes.zip(points).map(line).collect())
    }
}

/// A point (x, y) of G1, in the form in which lines are evaluated at it.
struct Argument {
    minus_x_over_y: Fp,
    minus_one_over_y: Fp,
}

impl Argument {
    /// The identity gives zeros. Every line is then w^3, which is in a subfield, so its pairing is 1.
    fn new(point: &G1Projective) -> Self {
        // blst's coordinates are Jacobian: they stand for x / z^2 and y / z^3.
        let (x, y, z) = (point.x(), point.y(), point.z());
        let minus_z_over_y = -z * y.invert().unwrap_or(Fp::ZERO);
        Self { minus_x_over_y: x * minus_z_over_y, minus_one_over_y: z.square() * minus_z_over_y }
    }

    /// The a and b for which the value of `line` is a + b * w^2 + w^3.
    fn evaluate(&self, line: &Line) -> [Fp2; 2] {
        let scale = |value: Fp2, by: Fp| Fp2::new(value.c0() * by, value.c1() * by);
        [scale(line.intercept, self.minus_one_over_y), scale(line.slope, self.minus_x_over_y)]
    }
}

/// `(a + b * w^2 + w^3) * (c + d * w^2 + w^3)`, with three multiplications.
fn multiply_lines([a, b]: [Fp2; 2], [c, d]: [Fp2; 2]) -> Fp12 {
    let (ac, bd) = (a * c, b * d);
    let even_powers = [ac + Fp2::new(Fp::ONE, Fp::ONE), (a + b) * (c + d) - ac - bd, bd];
    let odd_powers = [Fp2::ZERO, a + c, b + d];
    let halves = [even_powers, odd_powers].map(|half| blst_fp6 { fp2: half.map(Into::into) });
    blst_fp12 { fp6: halves }.into()
}

/// Whether the pairings of two pairs multiply to 1. It takes constant time in the points of G1.
pub(crate) fn product_is_one(pairs: [(&G1Projective, &Lines); 2]) -> bool {
    let pairs = pairs.map(|(point, lines)| (Argument::new(point), lines));
    let mut product = Fp12::ONE;
    for (position, step) in steps().enumerate() {
        if step == Step::Double {
            product = product.square();
        }
        let [left, right] =
            pairs.each_ref().map(|(argument, lines)| argument.evaluate(&lines.0[position]));
        product *= multiply_lines(left, right);
    }
    Fp12::from(blst_fp12::from(product).final_exp()) == Fp12::ONE
}

#[cfg(test)]
mod tests {
    use blstrs::{Scalar, pairing};

    use super::*;
    use crate::Transcript;

    /// All choices of four logarithms from a list in which some products cancel, and with the identity.
    #[test]
    fn a_product_is_one_exactly_when_the_librarys_is() {
        let mut rng = Transcript::new("fixed pairing").rng();
        let [a, b] = [(); 2].map(|()| Scalar::random(&mut rng));
        let firsts = [Scalar::ZERO, Scalar::ONE, a, -a, -a * b];
        let seconds = [Scalar::ZERO, Scalar::ONE, b];
        let pairs = Vec::from_iter(firsts.iter().flat_map(|first| {
            seconds.iter().map(move |second| {
                let (p, q) =
                    (G1Projective::generator() * first, G2Projective::generator() * second);
                (p, Lines::new(&q), pairing(&p.into(), &q.into()))
            })
        }));
        let mut cancelling = 0;
        for (p, p_lines, p_value) in &pairs {
            for (q, q_lines, q_value) in &pairs {
                let expected = bool::from((p_value + q_value).is_identity());
                assert_eq!(product_is_one([(p, p_lines), (q, q_lines)]), expected);
                cancelling += usize::from(expected && !bool::from(p_value.is_identity()));
            }
        }
        assert_eq!(cancelling, 6);
    }
}
