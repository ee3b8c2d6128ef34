"""What the default classifier reaches on public text, with the same settings for all of it."""

import csv

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import StratifiedGroupKFold

from rosenblatt import Classifier
from rosenblatt.io.mail import read_mail

pytestmark = pytest.mark.slow


def test_sms(data_folder):
    lines = (data_folder / "SMSSpamCollection").read_text("utf-8").rstrip("\n").split("\n")
    texts = [line.partition("\t")[2] for line in lines]
    spam = np.array([line.startswith("spam") for line in lines])
    guess, truth = Classifier().fit(texts[:1674], spam[:1674]).predict(texts[1674:]), spam[1674:]
    assert (guess == truth).mean() >= 0.988
    assert matthews_corrcoef(truth, guess) >= 0.945
    assert guess[~truth].mean() <= 0.002


def test_mail(data_folder):
    table = read_mail(data_folder / "spamassassin_sample.tar.gz", labelled=True)
    texts, spam = table.X["text"].to_list(), (table.y == "spam").to_numpy()
    guess, truth = Classifier().fit(texts[::2], spam[::2]).predict(texts[1::2]), spam[1::2]
    assert (guess != truth).sum() <= 12
    assert guess[~truth].sum() <= 8


def test_chinese(data_folder):
    with open(data_folder / "waimai_10k.csv", encoding="utf-8", newline="") as file:
        labels, texts = np.array(list(csv.reader(file))[1:], object).T
    folds = StratifiedGroupKFold(shuffle=True, random_state=0)
    right = 0
    for train, test in folds.split(texts, labels, groups=texts):
        model = Classifier().fit(texts[train].tolist(), labels[train])
        right += (model.predict(texts[test].tolist()) == labels[test]).sum()
    assert right / len(texts) >= 0.895
