//! Finds every pattern that matches a path without trying each: a radix tree with wildcard edges.

use std::collections::VecDeque;
use std::ops::Range;

use memchr::memmem;
use smallvec::SmallVec;

use super::pattern::{END, WILDCARD, symbols_match};

/// A search gives up after this many steps, a few milliseconds. Only a contrived file together with a
/// contrived path gets near it.
const MAX_STEPS: usize = 1 << 20;
/// Comparing this many bytes costs about one step.
const BYTES_PER_STEP: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Index {
    /// The root first; each node's children lie together, in order of their first symbols.
    nodes: Vec<Node>,
    /// Each node's first symbol, apart from the nodes so that choosing a child reads one cache line.
    firsts: Vec<u8>,
    labels: Vec<u8>,
}

#[derive(Debug)]
struct Node {
    /// Literal text, `END` or `WILDCARD`. A wildcard that leads to one pattern holds all the rest of it.
    label: Range<u32>,
    children: Range<u32>,
    /// The number of the pattern that ends here.
    pattern: Option<u32>,
}

/// The search was cut short at `MAX_STEPS`.
pub(super) struct TooCostly;

impl Index {
    /// `patterns` are sorted and distinct, and are numbered by their place.
    pub(super) fn new(patterns: &[&[u8]]) -> Self {
        let mut index = Self::default();
        if patterns.is_empty() {
            return index;
        }
        index.add_node(&[]);
        // For each node in turn: the patterns under it, and how many of their symbols lead to it.
        let mut pending = VecDeque::from([(0..patterns.len(), 0)]);
        let mut parent = 0;
        while let Some((mut under, depth)) = pending.pop_front() {
            if patterns[under.start].len() == depth {
                index.nodes[parent].pattern = under.next().map(narrow);
            }
            let first_child = narrow(index.nodes.len());
            let mut start = under.start;
            for branch in patterns[under].chunk_by(|a, b| a[depth] == b[depth]) {
                let label = shared_label(branch, depth);
                index.add_node(label);
                pending.push_back((start..start + branch.len(), depth + label.len()));
                start += branch.len();
            }
            index.nodes[parent].children = first_child..narrow(index.nodes.len());
            parent += 1;
        }
        index.nodes.shrink_to_fit();
        index.firsts.shrink_to_fit();
        index.labels.shrink_to_fit();
        index
    }

    /// Calls `found` with the number of each matching pattern, perhaps more than once.
    pub(super) fn search(&self, path: &[u8], found: impl FnMut(usize)) -> Result<(), TooCostly> {
        let Some(root) = self.nodes.first() else { return Ok(()) };
        let mut search = Search { index: self, path, found, wildcards: SmallVec::new(), steps_left: MAX_STEPS };
        search.descend(root, 0, 0)?;
        while let Some((wildcard, from)) = search.wildcards.pop() {
            search.scan(wildcard, from)?;
        }
        Ok(())
    }

    pub(super) fn memory(&self) -> usize {
        size_of_val(self.nodes.as_slice()) + self.firsts.len() + self.labels.len()
    }

    fn add_node(&mut self, label: &[u8]) {
        let start = narrow(self.labels.len());
        self.labels.extend_from_slice(label);
        self.firsts.push(label.first().copied().unwrap_or_default());
        self.nodes.push(Node { label: start..narrow(self.labels.len()), children: 0..0, pattern: None });
    }

    fn label(&self, node: &Node) -> &[u8] {
        &self.labels[widen(&node.label)]
    }

    fn child(&self, node: &Node, symbol: u8) -> Option<&Node> {
        let children = widen(&node.children);
        let place = self.firsts[children.clone()].binary_search(&symbol).ok()?;
        self.nodes.get(children.start + place)
    }

    fn wildcard(&self, node: &Node) -> Option<&Node> {
        let last = widen(&node.children).next_back()?;
        (self.firsts[last] == WILDCARD).then(|| &self.nodes[last])
    }
}

/// The label of the edge to `branch`: sorted patterns that agree up to and including `depth`.
fn shared_label<'a>(branch: &[&'a [u8]], depth: usize) -> &'a [u8] {
    let (first, last) = (&branch[0][depth..], &branch[branch.len() - 1][depth..]);
    match first[0] {
        WILDCARD if branch.len() == 1 => first,
        WILDCARD | END => &first[..1],
        _ => &first[..first.iter().zip(last).take_while(|(a, b)| a == b && a.is_ascii()).count()],
    }
}

struct Search<'a, F> {
    index: &'a Index,
    path: &'a [u8],
    found: F,
    /// Wildcards reached and not yet followed, each with the earliest place in the path that it can start.
    wildcards: SmallVec<[(&'a Node, usize); 32]>,
    steps_left: usize,
}

impl<'a, F: FnMut(usize)> Search<'a, F> {
    /// Tries what follows a wildcard at every place from `from` on.
    fn scan(&mut self, wildcard: &'a Node, from: usize) -> Result<(), TooCostly> {
        let rest = &self.path[from..];
        self.spend(rest.len())?;
        if wildcard.children.is_empty() {
            if symbols_match(self.index.label(wildcard), rest) {
                self.report(wildcard);
            }
            return Ok(());
        }
        let mut begins_a_child = [false; 256];
        for &first in &self.index.firsts[widen(&wildcard.children)] {
            begins_a_child[usize::from(first)] = true;
        }
        for (offset, &byte) in rest.iter().enumerate() {
            if begins_a_child[usize::from(byte)] {
                self.descend(wildcard, from, from + offset)?;
            }
        }
        Ok(())
    }

    /// Follows literal edges from `node` along the path from `start`; earlier tries began at `from`.
    fn descend(&mut self, mut node: &'a Node, from: usize, start: usize) -> Result<(), TooCostly> {
        let mut at = start;
        loop {
            self.report(node);
            if let Some(wildcard) = self.index.wildcard(node) {
                // Only a piece's first occurrence matters. Looking backwards finds a repeat soonest.
                self.spend(at - start)?;
                if start == from || memmem::rfind(&self.path[from..at - 1], &self.path[start..at]).is_none() {
                    self.wildcards.push((wildcard, at));
                }
            }
            let next = self.path.get(at).copied().unwrap_or(END);
            let Some(child) = self.index.child(node, next) else { return Ok(()) };
            if next == END {
                self.report(child);
                return Ok(());
            }
            let label = self.index.label(child);
            self.spend(label.len())?;
            if label.len() > 1 && !self.path[at..].starts_with(label) {
                return Ok(());
            }
            (node, at) = (child, at + label.len());
        }
    }

    fn report(&mut self, node: &Node) {
        if let Some(pattern) = node.pattern {
            (self.found)(pattern as usize);
        }
    }

    fn spend(&mut self, bytes: usize) -> Result<(), TooCostly> {
        self.steps_left = self.steps_left.checked_sub(1 + bytes / BYTES_PER_STEP).ok_or(TooCostly)?;
        Ok(())
    }
}

/// Only the first 512 KiB of a file are compiled, so every count fits.
pub(super) fn narrow(count: usize) -> u32 {
    u32::try_from(count).unwrap_or(u32::MAX)
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
