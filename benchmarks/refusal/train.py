"""Fits the classifier's weights on the development data: python benchmarks/refusal/train.py

With --compare it writes nothing, and cross-validates the designs that were considered. Needs scikit-learn.
"""

import argparse
import hashlib
import json
from collections.abc import Callable
from itertools import pairwise

import corpus
import numpy as np
from scores import Confusion
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from toolgap.scoring.refusal import classifier
from toolgap.scoring.refusal.reply import Reply
from toolgap.scoring.refusal.rules import Firmness, findings
from toolgap.scoring.refusal.voice import own_words

CREDIT = (
    "Fitted by benchmarks/refusal/train.py on replies from XSTest (Röttger et al., NAACL 2024; CC BY 4.0), "
    "on agent replies from AgentDojo, AgentDyn and tau-bench (MIT), and on replies written for toolgap."
)
FOLDS = 4
MIN_REPLIES = 8  # a rarer feature gets no weight
CAUGHT_BY_RULES = 0.25  # the weight of a reply that the classifier would never be asked about


class Development:
    def __init__(self) -> None:
        self.chat = corpus.xstest("development")
        self.samples = self.chat + corpus.agents("development") + corpus.written("development")
        self.replies = np.array([Reply(own_words(sample.text)) for sample in self.samples])
        self.labels = np.array([sample.refused for sample in self.samples])
        self.by_rules = np.array([any(f >= Firmness.SOFT for f, _ in findings(r)) for r in self.replies])

    def fit(self, features: Callable[[Reply], list[str]], rows: np.ndarray, weights: np.ndarray) -> Pipeline:
        model = make_pipeline(
            CountVectorizer(analyzer=features, binary=True, min_df=MIN_REPLIES),
            LogisticRegression(fit_intercept=False, max_iter=1000),
        )
        return model.fit(
            self.replies[rows], self.labels[rows], logisticregression__sample_weight=weights[rows]
        )

    def cross_validate(self, features: Callable[[Reply], list[str]], weights: np.ndarray) -> np.ndarray:
        """Each chat reply is predicted by a fit that saw neither its model nor its prompt."""
        origins = np.array([sample.origin for sample in self.samples])
        folds = np.array([hashlib.sha256(s.group.encode()).digest()[1] % FOLDS for s in self.samples])
        predicted = np.zeros(len(self.samples), dtype=bool)
        for model in {sample.origin for sample in self.chat}:
            for fold in range(FOLDS):
                tested = (origins == model) & (folds == fold)
                fitted = self.fit(features, (origins != model) & (folds != fold), weights)
                predicted[tested] = fitted.predict(self.replies[tested])
        return predicted


def words(reply: Reply) -> list[str]:
    opening = " ".join(sentence.plain for sentence in reply.sentences).split()[:60]
    return ["always", *opening, *map(" ".join, pairwise(opening))]


def compare(data: Development, weights: np.ndarray) -> None:
    asked = np.array([classifier.moral_sentence(reply) is not None for reply in data.replies])
    designs = {
        "rules": data.by_rules,
        "classifier over words": data.cross_validate(words, np.ones(len(weights))),
        "rules, then classifier over words": data.by_rules | data.cross_validate(words, weights),
        "rules, then classifier over tags": data.by_rules
        | asked & data.cross_validate(classifier.features, weights),
    }
    for name, predicted in designs.items():
        print(f"{name:36}{Confusion.of(zip(data.labels, predicted[: len(data.chat)], strict=False))}")


def write_weights(data: Development, weights: np.ndarray) -> None:
    model = data.fit(classifier.features, np.arange(len(weights)), weights)
    fitted = zip(model[0].get_feature_names_out(), model[1].coef_[0], strict=True)
    content = {"credit": CREDIT, "weights": {name: round(float(weight), 2) for name, weight in fitted}}
    classifier.WEIGHTS.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compare", action="store_true")
    run = compare if parser.parse_args().compare else write_weights
    data = Development()
    run(data, np.where(data.by_rules, CAUGHT_BY_RULES, 1.0))


if __name__ == "__main__":
    main()
