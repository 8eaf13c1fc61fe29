//! The entry points: from a user's parameters and dataset to a [`Study`], and back to results.

use std::fmt::Debug;

use linfa::{
    DatasetBase, ParamGuard,
    dataset::{AsSingleTargets, Records},
};

use super::{
    Estimator, Evaluation, Folds, Grid, Nested, Scores, Setting, Sweep, Trial,
    evaluation::Truth,
    folds::Partition,
    study::{Outcome, Study, Variant},
    sweep::best,
};
use crate::{
    engine::{Batch, Family},
    error::{Result, expect_length},
    model::{NaiveBayes, Params},
    rows::{Matrix, Rows},
    tally::{
        Label,
        labels::{encode, sample_weights},
    },
};

impl Folds {
    /// Scores every row with the model of the other folds.
    ///
    /// A class that has no rows outside a fold cannot be predicted there: its rows count as
    /// errors, and the [`summary`](Evaluation::summary) lists it.
    pub fn cross_validate<
        P: Estimator<R, L>,
        R: Records,
        L: Label,
        T: AsSingleTargets<Elem = L>,
    >(
        &self,
        params: &P,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Evaluation<L>> {
        let (truth, partitions) = self.prepare(dataset)?;
        let outcome = with_context(params, dataset, &truth, |context| {
            let mut outcomes = context.run(&[Setting::of(context.params)], &partitions, true)?;
            Ok(outcomes.remove(0))
        })?;
        Ok(Evaluation::new(truth, partitions, outcome))
    }

    /// Cross-validates every setting of `grid` on the same folds. The rows are counted once for
    /// each threshold, whatever the number of other settings.
    pub fn sweep<P: Estimator<R, L>, R: Records, L: Label, T: AsSingleTargets<Elem = L>>(
        &self,
        params: &P,
        grid: &Grid<L>,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Sweep<P, L>> {
        let settings = grid.settings(params.model_params())?;
        let (truth, partitions) = self.prepare(dataset)?;
        let trials = with_context(params, dataset, &truth, |context| {
            context.trials(&settings, &partitions)
        })?;
        let (best, mut params) = (best(&trials, grid.criterion), params.clone());
        trials[best].setting.apply(params.model_params_mut());
        Ok(Sweep { trials, best, criterion: grid.criterion, params })
    }

    /// Nested cross-validation: each fold is scored with the setting that a [`sweep`](Self::sweep)
    /// of its training rows chose. That inner sweep follows this plan, without repeats.
    pub fn nested<P: Estimator<R, L>, R: Records, L: Label, T: AsSingleTargets<Elem = L>>(
        &self,
        params: &P,
        grid: &Grid<L>,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Nested<L>> {
        let settings = grid.settings(params.model_params())?;
        let (truth, partitions) = self.prepare(dataset)?;
        let (mut outcome, mut chosen) = (Outcome::default(), Vec::new());
        with_context(params, dataset, &truth, |context| {
            for held_out in partitions.iter().flat_map(Partition::folds) {
                let in_training =
                    |&row: &usize| held_out.binary_search(&row).is_err() && truth.weight(row) > 0.0;
                let training: Vec<usize> = (0..truth.ids.len()).filter(in_training).collect();
                let ids: Vec<u32> = training.iter().map(|&row| truth.ids[row]).collect();
                let mut inner = self.inner(training.len()).partitions(&ids)?;
                inner[0].rows.iter_mut().for_each(|row| *row = training[*row]);
                let mut trials = context.trials(&settings, &inner)?;
                let setting = trials.swap_remove(best(&trials, grid.criterion)).setting;
                let (family, variant) = context.variant(&setting)?;
                let study = Study { keeps_rows: true, ..context.study };
                outcome.append(
                    study
                        .score(&family, &[variant], &study.count(&family, &training)?, held_out)?
                        .remove(0),
                );
                chosen.push(setting);
            }
            Ok(())
        })?;
        Ok(Nested { evaluation: Evaluation::new(truth, partitions, outcome), chosen })
    }

    /// The folds are dealt as [`datasets`](Self::datasets) deals them; then rows of weight 0 go.
    fn prepare<R: Records, L: Label, T: AsSingleTargets<Elem = L>>(
        &self,
        dataset: &DatasetBase<R, T>,
    ) -> Result<(Truth<L>, Vec<Partition>)> {
        let mut truth = Truth::of(dataset)?;
        let mut partitions = self.partitions(&truth.ids)?;
        if truth.weights.is_some() {
            partitions
                .iter_mut()
                .for_each(|partition| partition.retain(|row| truth.weight(row) > 0.0));
            truth.drop_weightless_classes();
        }
        Ok((truth, partitions))
    }
}

impl<L: Label> Truth<L> {
    fn of<R: Records, T: AsSingleTargets<Elem = L>>(dataset: &DatasetBase<R, T>) -> Result<Self> {
        let labels = dataset.targets.as_single_targets();
        expect_length("labels", dataset.records.nsamples(), labels.len())?;
        let (classes, ids) = encode(labels);
        Ok(Self {
            classes,
            ids,
            weights: sample_weights(dataset)?.map(|weights| weights.into_owned()),
        })
    }
}

impl<F: Family, L: Label> NaiveBayes<F, L> {
    /// Scores the model on labelled rows, as a single fold. Rows of a class that the model lacks
    /// count as errors.
    pub fn evaluate<R: Rows, T: AsSingleTargets<Elem = L>>(
        &self,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Evaluation<L>> {
        let mut truth = Truth::of(dataset)?;
        let mut partition = Partition {
            rows: (0..truth.ids.len()).collect(),
            starts: Some(vec![0, truth.ids.len()]),
        };
        partition.retain(|row| truth.weight(row) > 0.0);
        truth.drop_weightless_classes();
        Evaluation::of_model(
            truth,
            partition,
            self.classes(),
            self.predict_log_proba(&dataset.records)?.view(),
        )
    }
}

struct Context<'a, 'm, F, L> {
    study: Study<'a, 'm>,
    params: &'a Params<F, L>,
    classes: &'a [L],
}

fn with_context<P: Estimator<R, L>, R: Records, L: Label, T, U>(
    params: &P,
    dataset: &DatasetBase<R, T>,
    truth: &Truth<L>,
    run: impl FnOnce(Context<P::Family, L>) -> Result<U>,
) -> Result<U> {
    let labels: Vec<&(dyn Debug + Sync)> = truth.classes.iter().map(|class| class as _).collect();
    params.with_matrix(&dataset.records, |matrix: Matrix, min_documents| {
        let params = params.model_params();
        crate::engine::Engine::check(&params.0.family, Some(matrix.width()))?;
        let batch = Batch { matrix, classes: &truth.ids, weights: truth.weights.as_deref() };
        run(Context {
            study: Study { batch, labels: &labels, min_documents, keeps_rows: false },
            params,
            classes: &truth.classes,
        })
    })
}

impl<F: Family, L: Label> Context<'_, '_, F, L> {
    fn variant(&self, setting: &Setting<L>) -> Result<(F, Variant)> {
        let mut params = self.params.clone();
        setting.apply(&mut params);
        let params = params.check()?;
        Ok((
            params.family,
            Variant { smoothing: params.smoothing, priors: params.priors.fixed(self.classes)? },
        ))
    }

    /// An outcome for each setting, over all partitions.
    fn run(
        &self,
        settings: &[Setting<L>],
        partitions: &[Partition],
        keeps_rows: bool,
    ) -> Result<Vec<Outcome>> {
        let (study, mut all) = (Study { keeps_rows, ..self.study }, Vec::new());
        for settings in settings.chunk_by(|a, b| a.binarize == b.binarize) {
            let (families, variants): (Vec<F>, Vec<Variant>) =
                settings.iter().map(|setting| self.variant(setting)).collect::<Result<_>>()?;
            let mut outcomes = vec![Outcome::default(); settings.len()];
            for partition in partitions {
                let more = study.run(&families[0], &variants, partition)?;
                outcomes.iter_mut().zip(more).for_each(|(outcome, more)| outcome.append(more));
            }
            all.extend(outcomes);
        }
        Ok(all)
    }

    fn trials(&self, settings: &[Setting<L>], partitions: &[Partition]) -> Result<Vec<Trial<L>>> {
        let outcomes = self.run(settings, partitions, false)?;
        let trial = |(setting, outcome): (&Setting<L>, Outcome)| Trial {
            setting: setting.clone(),
            scores: Scores::new(outcome.folds, partitions.len()),
        };
        Ok(settings.iter().zip(outcomes).map(trial).collect())
    }
}
