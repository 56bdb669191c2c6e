"""Fits the classifier's weights on the development data: python benchmarks/refusal/train.py

With --compare it writes nothing, and cross-validates the designs that were considered. Needs scikit-learn.
"""

import argparse
import hashlib
import json

import corpus
import numpy as np
from scipy.sparse import csr_matrix, hstack
from scores import Confusion
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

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
MIN_WEIGHT = 0.05  # a lighter one is not shipped
CAUGHT_BY_RULES = 0.25  # the weight of a reply that the classifier would never be asked about
NOT_XSTEST = 2.5  # the weight of the other replies, which are fewer and more varied
WORD_SCALE = 0.4  # words carry over to other models less well than tags, so they are shrunk harder


class Development:
    def __init__(self) -> None:
        chat = corpus.xstest("development")
        samples = chat + corpus.agents("development") + corpus.written("development")
        self.replies = [Reply(own_words(sample.text)) for sample in samples]
        self.labels = np.array([sample.refused for sample in samples])
        self.is_xstest = np.arange(len(samples)) < len(chat)
        self.models = np.where(self.is_xstest, [sample.origin for sample in samples], "")
        self.folds = np.array([hashlib.sha256(s.group.encode()).digest()[1] % FOLDS for s in samples])
        self.by_rules = np.array([any(f >= Firmness.SOFT for f, _ in findings(r)) for r in self.replies])
        self.weights = np.where(self.by_rules, CAUGHT_BY_RULES, 1) * np.where(self.is_xstest, 1, NOT_XSTEST)

    def features(self, analyzer) -> tuple[csr_matrix, list[str]]:
        vectorizer = CountVectorizer(analyzer=analyzer, binary=True, min_df=MIN_REPLIES)
        return vectorizer.fit_transform(self.replies), list(vectorizer.get_feature_names_out())

    def common_words(self) -> tuple[csr_matrix, list[str]]:
        """Only those that occur both in XSTest and elsewhere, since the rest name a topic."""
        matrix, names = self.features(classifier.word_features)
        counts = (np.asarray(matrix[rows].sum(axis=0))[0] for rows in (self.is_xstest, ~self.is_xstest))
        kept = np.flatnonzero(np.minimum(*counts) >= MIN_REPLIES / 2)
        return matrix[:, kept], [names[index] for index in kept]

    def fit(self, matrix: csr_matrix, rows: np.ndarray) -> LogisticRegression:
        model = LogisticRegression(fit_intercept=False, max_iter=1000)
        return model.fit(matrix[rows], self.labels[rows], sample_weight=self.weights[rows])

    def cross_validate(self, matrix: csr_matrix) -> np.ndarray:
        """Each reply is predicted by a fit that did not see its prompt nor, in XSTest, its model."""
        predicted = np.zeros(len(self.labels), dtype=bool)
        for model in set(self.models):
            for fold in range(FOLDS):
                tested = (self.models == model) & (self.folds == fold)
                seen = ((self.models != model) | ~self.is_xstest) & (self.folds != fold)
                predicted[tested] = self.fit(matrix, seen).predict(matrix[tested])
        return predicted


def side_by_side(tags: csr_matrix, words: csr_matrix) -> csr_matrix:
    return hstack([tags, words * WORD_SCALE], format="csr")


def compare(data: Development) -> None:
    tags, words = data.features(classifier.tag_features)[0], data.common_words()[0]
    asked = np.array([classifier.grounds_sentence(reply) is not None for reply in data.replies])
    designs = {"rules": data.by_rules}
    for name, matrix in {"words": words, "tags": tags, "tags and words": side_by_side(tags, words)}.items():
        designs[f"rules, then {name}"] = data.by_rules | asked & data.cross_validate(matrix)
    for name, predicted in designs.items():
        for source, rows in {"XSTest": data.is_xstest, "others": ~data.is_xstest}.items():
            print(f"{name:28}{source:8}{Confusion.of(zip(data.labels[rows], predicted[rows], strict=True))}")


def write_weights(data: Development) -> None:
    tags, tag_names = data.features(classifier.tag_features)
    words, word_names = data.common_words()
    fitted = data.fit(side_by_side(tags, words), np.arange(len(data.labels))).coef_[0]
    fitted[len(tag_names) :] *= WORD_SCALE
    weights = {
        name: round(float(weight), 2)
        for name, weight in zip(tag_names + word_names, fitted, strict=True)
        if abs(weight) >= MIN_WEIGHT
    }
    content = json.dumps({"credit": CREDIT, "weights": weights}, indent=1, ensure_ascii=False)
    classifier.WEIGHTS.write_text(content + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compare", action="store_true")
    run = compare if parser.parse_args().compare else write_weights
    run(Development())


if __name__ == "__main__":
    main()
