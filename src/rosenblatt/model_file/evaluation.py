"""A fit's evaluation, to a document and back."""

import numpy as np

from rosenblatt.document import Node, require
from rosenblatt.evaluation import Evaluation
from rosenblatt.ranking import Ranking

_PLAIN = "classes", "confusion", "method", "log_loss", "independent_rows", "key"


def evaluation_document(evaluation: Evaluation) -> dict[str, object]:
    document = {name: getattr(evaluation, name) for name in _PLAIN}
    if ranking := evaluation.ranking:
        document["ranking"] = {
            "positive": ranking.positive,
            "levels": ranking.levels.astype(np.int32),
            "counts": ranking.counts.astype(np.int32),
        }
    if evaluation.independent_labels:
        document["independent_labels"] = evaluation.independent_labels
    if evaluation.costs:
        document["costs"] = np.array(evaluation.costs, np.float64)
    if evaluation.new_keys:
        document["new_keys"] = evaluation_document(evaluation.new_keys)
    return document


def evaluation_from(node: Node) -> Evaluation:
    classes = node.get("classes", list)
    confusion = node.array("confusion", np.int64, *[len(set(classes))] * 2, least=0)
    labels = node.get("independent_labels", float, None)
    loss, rows = node.get("log_loss", float, None), node.get("independent_rows", float, None)
    require(
        confusion.any() and len(classes) == len(confusion) and (rows or 1) > 0 < (labels or 1),
        "the evaluation is malformed",
    )
    evaluation = Evaluation(classes, confusion, node.get("method", str), loss, {}, rows)
    evaluation.independent_labels = labels
    if node.has("ranking"):
        found = node.child("ranking")
        positive, levels = found.get("positive", int), found.array("levels", np.int32, None)
        counts = found.array("counts", np.int32, 2, len(levels), least=0).astype(np.int64)
        fits = positive < len(classes) == 2 and len(levels) and counts.any(axis=0).all()
        require(fits, "the ranking is malformed")
        evaluation.ranking = Ranking(positive, levels.astype(np.int64), counts)
    if node.has("costs"):
        evaluation.costs = tuple(node.array("costs", np.float64, 2, least=0).tolist())
    if node.has("new_keys"):
        evaluation.key = node.get("key", str)
        evaluation.new_keys = evaluation_from(node.child("new_keys"))
    return evaluation
