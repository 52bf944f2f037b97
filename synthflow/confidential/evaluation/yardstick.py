"""All that is measured once on real rows, so that any number of tables can be held against it."""

from synthflow.confidential.evaluation import distances, queries
from synthflow.confidential.evaluation.attacks import Attacks
from synthflow.confidential.evaluation.partitions import partition
from synthflow.confidential.evaluation.prediction import Prediction
from synthflow.confidential.evaluation.queries import Answers
from synthflow.public.arrays import Columns, Ints
from synthflow.public.schema import NumericColumn, Schema
from synthflow.public.studies.runs import Scores


class Yardstick:
    def __init__(
        self,
        schema: Schema,
        real: Columns,
        prediction: Prediction | None,
        attacks: Attacks | None = None,
    ) -> None:
        self._attacks = attacks
        self.prediction = prediction
        self.partitions = [partition(k, column, real[k]) for k, column in schema.modelled.items()]
        self._numeric = [k for k, c in schema.modelled.items() if isinstance(c, NumericColumn)]
        self._real = real
        self._answers = queries.answer(real, self.partitions, self._numeric)

    def score_table(self, synthetic: Columns) -> Scores:
        real_codes, codes = self._codes(self._real), self._codes(synthetic)
        figures = {
            "rows": len(codes[0]),
            "exposure": self._attacks.on(synthetic) if self._attacks else None,
            "corr": distances.correlation_error(self._real, synthetic, self._numeric),
        } | {f"tv{k}": distances.total_variation(real_codes, codes, k) for k in (1, 2, 3)}
        if self.prediction:
            figures |= self.prediction.figures(self.prediction.guesses("linear", synthetic))
            figures["tstr_trees_excess"] = self.prediction.excess_of_table(synthetic, "trees")
        answers = queries.answer(synthetic, self.partitions, self._numeric)
        return self.score_answers(answers).model_copy(update=figures)

    def score_answers(self, answers: Answers) -> Scores:
        real, found = self._answers["histogram"], answers["histogram"]
        return Scores(
            chi2=sum(distances.chi_squared(real[name], found[name]) for name in real),
            query_errors=queries.percentage_errors(self._answers, answers),
        )

    def _codes(self, table: Columns) -> list[Ints]:
        return [cells.codes(table[cells.column]) for cells in self.partitions]
