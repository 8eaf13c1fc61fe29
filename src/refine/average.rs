//! The mean of the members, as one table for each column and for each pair.

use std::collections::BTreeMap;

use super::{
    bag::Bag,
    lanes::{LaneBlock, blocks, get},
    member::Member,
    sample::{CodedSample, SampleColumn},
    tables::{ColumnTable, PairTable, Tables},
    terms::Kind,
};

fn add(sums: &mut [f64], times: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += times * term);
}

/// The share of the sample in each group of a column's codes.
fn shares(column: &SampleColumn, groups: &[u16]) -> Vec<f64> {
    let mut shares = vec![0.0; usize::from(groups[groups.len() - 1]) + 1];
    column.codes.iter().for_each(|&code| {
        shares[usize::from(groups[usize::from(code)])] += 1.0 / column.codes.len() as f64
    });
    shares
}

/// Takes the mean by `shares` out of the cells that have a share, and returns it. A cell that no
/// row was in then stands for an average one.
fn centre<'a>(
    cells: impl Iterator<Item = &'a mut [f64]>,
    shares: &[f64],
    classes: usize,
) -> Vec<f64> {
    let (mut mean, mut cells): (_, Vec<_>) = (vec![0.0; classes], cells.collect());
    cells.iter().zip(shares).for_each(|(cell, &share)| add(&mut mean, share, cell));
    cells
        .iter_mut()
        .zip(shares)
        .filter(|(_, share)| **share > 0.0)
        .for_each(|(cell, _)| add(cell, -1.0, &mean));
    mean
}

pub fn average(sample: &CodedSample, members: &[Member]) -> Tables {
    let (classes, stride, share) =
        (sample.classes, blocks(sample.classes), 1.0 / members.len() as f64);
    let add_cell = |sums: &mut [f64], table: &[LaneBlock], cell: usize| {
        sums.iter_mut().enumerate().for_each(|(class, sum)| {
            *sum += share * f64::from(get(&table[cell * stride..], class))
        });
    };
    let mut intercepts = vec![0.0; classes];
    let mut columns: Vec<ColumnTable> = sample
        .columns
        .iter()
        .map(|column| {
            let codes: Vec<u16> = (0..column.coding.codes() as u16).collect();
            ColumnTable {
                column: column.index,
                coding: column.coding.clone(),
                groups: column.groups.clone(),
                shares: shares(column, &codes),
                terms: vec![0.0; codes.len() * classes],
            }
        })
        .collect();
    let mut bags: Vec<_> = sample.bags.iter().map(|(bag, ..)| bag.clone()).collect();
    let all_terms = || members.iter().flat_map(|member| &member.terms);
    let mut pairs: BTreeMap<[usize; 2], PairTable> = BTreeMap::new();
    for (kind, ..) in all_terms() {
        if let Kind::Pair { views, level } = kind {
            let ends = views.each_ref().map(|view| view.column);
            if pairs.get(&ends).is_none_or(|pair| pair.level < *level) {
                pairs.insert(
                    ends,
                    PairTable {
                        columns: ends,
                        level: *level,
                        terms: vec![0.0; views[0].size() * views[1].size() * classes],
                    },
                );
            }
        }
    }
    members.iter().for_each(|member| add_cell(&mut intercepts, &member.intercepts, 0));
    for (kind, weight, table) in all_terms() {
        match kind {
            Kind::Single(view) => columns[view.column]
                .terms
                .chunks_mut(classes)
                .zip(0..)
                .for_each(|(sums, code)| add_cell(sums, table, view.group(code))),
            Kind::Bell { column, .. } => columns[*column]
                .terms
                .chunks_mut(classes)
                .enumerate()
                .for_each(|(code, sums)| add_cell(sums, table, code)),
            Kind::Bag { bag, term } => bags[*bag].weights[*term] += share * f64::from(*weight),
            Kind::Pair { views, .. } => {
                let pair = pairs
                    .get_mut(&views.each_ref().map(|view| view.column))
                    .expect("each pair has a table");
                // For each group of the pair's table, the member's group that holds it.
                let [first, second] = views.each_ref().map(|view| {
                    let groups = &columns[view.column].groups[pair.level];
                    let mut holders = vec![0; usize::from(groups[groups.len() - 1]) + 1];
                    groups
                        .iter()
                        .zip(0..)
                        .for_each(|(&group, code)| holders[usize::from(group)] = view.group(code));
                    holders
                });
                for (cell, sums) in pair.terms.chunks_mut(classes).enumerate() {
                    add_cell(
                        sums,
                        table,
                        first[cell / second.len()] * views[1].size() + second[cell % second.len()],
                    );
                }
            }
        }
    }
    // What a pair says of one column alone moves to that column, and what a column says of every
    // row to the intercepts. No score changes, and each table then shows its own part.
    for pair in pairs.values_mut() {
        let shares = pair.columns.map(|column| columns[column].group_shares(pair.level));
        for side in 0..2 {
            let (column, width) = (&mut columns[pair.columns[side]], shares[1].len());
            for group in 0..shares[side].len() {
                let (skip, step) = if side == 0 { (group * width, 1) } else { (group, width) };
                let cells = pair
                    .terms
                    .chunks_mut(classes)
                    .skip(skip)
                    .step_by(step)
                    .take(shares[1 - side].len());
                let mean = centre(cells, &shares[1 - side], classes);
                let codes = column
                    .terms
                    .chunks_mut(classes)
                    .zip(&column.groups[pair.level])
                    .filter(|(_, own)| usize::from(**own) == group);
                codes.for_each(|(sums, _)| add(sums, 1.0, &mean));
            }
        }
    }
    for column in &mut columns {
        add(
            &mut intercepts,
            1.0,
            &centre(column.terms.chunks_mut(classes), &column.shares, classes),
        );
    }
    // Six decimals are far below the noise, and keep a saved model short.
    let cells = columns
        .iter_mut()
        .map(|column| &mut column.terms)
        .chain(pairs.values_mut().map(|pair| &mut pair.terms));
    cells.flatten().for_each(|term| *term = (*term * 1e6).round() / 1e6 + 0.0);
    for (at, holder) in bags.iter_mut().flat_map(|bag| &mut bag.counts).flatten().enumerate() {
        let sum: f64 = members.iter().map(|member| f64::from(member.words[at])).sum();
        holder.2 = ((share * sum * 1e4).round() / 1e4 + 0.0) as f32;
    }
    bags.retain(Bag::is_used);
    Tables::new(intercepts, columns, pairs.into_values().collect(), bags)
}
