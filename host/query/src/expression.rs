//! Logic as it was written, over leaves of any type.

use std::ops::Range;

use crate::error::Result;

/// Logic over leaves, with its bytes in the text.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression<Leaf> {
    pub node: Node<Leaf>,
    pub place: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node<Leaf> {
    Leaf(Leaf),
    Not(Box<Expression<Leaf>>),
    All(Vec<Expression<Leaf>>),
    Any(Vec<Expression<Leaf>>),
}

impl<Leaf> Expression<Leaf> {
    /// The same logic over other leaves.
    pub fn try_map<'a, New>(
        &'a self,
        map: &impl Fn(&'a Leaf) -> Result<New>,
    ) -> Result<Expression<New>> {
        let each = |parts: &'a [Self]| -> Result<Vec<_>> {
            parts.iter().map(|part| part.try_map(map)).collect()
        };
        let node = match &self.node {
            Node::Leaf(leaf) => Node::Leaf(map(leaf)?),
            Node::Not(inner) => Node::Not(Box::new(inner.try_map(map)?)),
            Node::All(parts) => Node::All(each(parts)?),
            Node::Any(parts) => Node::Any(each(parts)?),
        };
        let place = self.place.clone();
        Ok(Expression { node, place })
    }

    /// The expressions that it is made of.
    pub fn parts(&self) -> &[Self] {
        match &self.node {
            Node::Leaf(_) => &[],
            Node::Not(inner) => std::slice::from_ref(inner),
            Node::All(parts) | Node::Any(parts) => parts,
        }
    }

    /// Each leaf and its place, from left to right.
    pub fn leaves(&self) -> Vec<(&Leaf, &Range<usize>)> {
        match &self.node {
            Node::Leaf(leaf) => vec![(leaf, &self.place)],
            _ => self.parts().iter().flat_map(Self::leaves).collect(),
        }
    }

    /// What its outermost `||` join, or else itself.
    pub fn alternatives(&self) -> Vec<&Self> {
        match &self.node {
            Node::Any(parts) => parts.iter().flat_map(Self::alternatives).collect(),
            _ => vec![self],
        }
    }
}
