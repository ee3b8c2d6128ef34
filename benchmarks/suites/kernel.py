"""`KernelPerceptron` against scikit-learn's `SVC` on Fashion-MNIST. It takes some minutes."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from threading import Thread

import psutil

from benchmarks.measure import Timing, fashion_mnist, seconds
from rosenblatt import KernelPerceptron


def all_images():
    """Accuracy, seconds and the whole process's peak memory, the data included."""
    (X, y), test = fashion_mnist(), fashion_mnist("t10k")
    scores, peak, start = [], 0, time.perf_counter()
    work = Thread(target=lambda: scores.append(KernelPerceptron().fit(X, y).score(*test)))
    work.start()
    while work.is_alive():
        peak = max(peak, psutil.Process().memory_info().rss)
        work.join(0.01)
    return scores[0], time.perf_counter() - start, peak


def against_svc(rows):
    from sklearn.svm import SVC

    (X, y), test, scores = fashion_mnist(), fashion_mnist("t10k"), {}

    def fit_and_predict(model):
        scores[model] = model().fit(X[:rows], y[:rows]).score(*test)

    ours = seconds(lambda: fit_and_predict(KernelPerceptron))
    theirs = seconds(lambda: fit_and_predict(SVC), repeats=1)
    remark = f"accuracy {scores[KernelPerceptron]:.1%} against {scores[SVC]:.1%}"
    return Timing(
        f"RBF kernel, fit {rows:,} images and predict 10,000", ours, "SVC", theirs, remark
    )


def run():
    yield against_svc(20_000)
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        score, took, peak = fresh.submit(all_images).result()
    yield f"RBF kernel, all 60,000 images: {score:.1%} in {took:.0f} s and {peak / 1e9:.2f} GB"
