"""Random search bodies, drawn towards what Lucene reshapes: repeats and boosts of 1."""

from query.shop import BRANDS, WORDS, words

TEXT_FIELDS = [
    *("title", "title", "body", "body", "all", "name", "title.stemmed", "title.dfr"),
    *("title.places", "body.synonyms", "body.dirichlet", "body.jm", "body.flat"),
]
PHRASE_FIELDS = [name for name in TEXT_FIELDS if name != "title.places"]
BOOSTS = [1, 1, 1, 2, 0.3, 1.7, 3.1, 0]
TIES = [0, 0.3, 0.77, 1, 1]
MINIMUMS = [1, 2, 2, 3, -1, "50%", "75%", "-25%", "100%", "2<-1 4<60%"]


class RandomQueries:
    def __init__(self, rng, combined_fields):
        self.rng = rng
        self.leaves = [self.match] * 4 + [self.multi_match] * 4 + [self.term] * 2
        self.leaves += [self.phrase, self.constant, self.rank_feature]
        self.leaves += [self.combined_fields] * combined_fields
        self.branches = [self.bool] * 5 + [self.dis_max] * 2 + [self.function_score] * 2
        self.branches += [self.constant_score, self.boosting]
        self.earlier = []

    def body(self):
        self.earlier = []
        query = self.clause(self.rng.randint(0, 3))
        return {"query": query, "post_filter": {"bool": {"must_not": self.never()}}}

    def never(self):
        """A clause that holds the placeholder, in case no other does."""
        return {"ids": {"values": ["{{query}}"]}}

    def maybe(self, chance=0.4, **choices):
        return {k: self.rng.choice(v) for k, v in choices.items() if self.rng.random() < chance}

    def text(self):
        return "{{query}}" if self.rng.random() < 0.7 else words(self.rng, 1, 3)

    def clause(self, depth):
        if self.earlier and self.rng.random() < 0.12:
            return self.rng.choice(self.earlier)
        made = (
            self.rng.choice(self.branches)(depth - 1) if depth else self.rng.choice(self.leaves)()
        )
        self.earlier.append(made)
        return made

    def clauses(self, depth, counts):
        return [self.clause(self.rng.randint(0, depth)) for _ in range(self.rng.choice(counts))]

    def operators(self):
        if self.rng.random() < 0.2:
            return {"operator": "and"}
        return self.maybe(0.3, minimum_should_match=MINIMUMS)

    def match(self):
        field = self.rng.choice([*TEXT_FIELDS, "brand", "absent"])
        own = {"query": self.text(), **self.operators(), **self.maybe(boost=BOOSTS)}
        return {"match": {field: own if len(own) > 1 else own["query"]}}

    def phrase(self):
        own = {"query": self.text(), **self.maybe(boost=BOOSTS)}
        return {"match_phrase": {self.rng.choice(PHRASE_FIELDS): own}}

    def multi_match(self):
        kind = self.rng.choice(
            ["best_fields", "most_fields", "cross_fields", "cross_fields", "phrase"]
        )
        names = sorted({*(PHRASE_FIELDS if kind == "phrase" else TEXT_FIELDS), "brand"} - {"name"})
        chosen = self.rng.sample(names, self.rng.randint(1, 4))
        fields = [f"{name}^{self.rng.choice(BOOSTS)}".removesuffix("^1") for name in chosen]
        own = {} if kind == "phrase" else self.operators()
        own |= self.maybe(boost=BOOSTS, tie_breaker=TIES)
        return {"multi_match": {"query": self.text(), "type": kind, "fields": fields, **own}}

    def combined_fields(self):
        names = self.rng.sample(["title", "body", "all"], self.rng.randint(1, 3))
        weights = [1, 1.5, 2.25] if len(names) > 2 else [1, 1.3, 2.7]
        fields = [f"{name}^{self.rng.choice(weights)}" for name in names]
        own = {**self.operators(), **self.maybe(boost=BOOSTS)}
        return {"combined_fields": {"query": self.text(), "fields": fields, **own}}

    def term(self):
        field = self.rng.choice(["title", "body", "brand", "brand.lower", "sales", "stocked"])
        values = {"sales": range(500), "stocked": [True, False]}.get(field, WORDS[:4])
        value = self.rng.choice(BRANDS if "brand" in field else values)
        return {"term": {field: {"value": value, **self.maybe(boost=BOOSTS)}}}

    def constant(self):
        boost = self.maybe(boost=BOOSTS)
        return self.rng.choice(
            [
                {"terms": {"brand": self.rng.sample(BRANDS, 2), **boost}},
                {"range": {"price": {"gte": self.rng.randint(20, 120), **boost}}},
                {"range": {"day": {"gte": "now-1y/d", **boost}}},
                {"exists": {"field": self.rng.choice(["price", "title"]), **boost}},
                {"prefix": {"title": {"value": "car", **boost}}},
                {"ids": {"values": ["3", "20", "77"], **boost}},
                {"match_all": boost},
            ]
        )

    def rank_feature(self):
        function = self.rng.choice(
            [
                {"saturation": {"pivot": 3.3}},
                {"log": {"scaling_factor": 1.7}},
                {"sigmoid": {"pivot": 7.1, "exponent": 0.6}},
                {"linear": {}},
            ]
        )
        return {"rank_feature": {"field": "rank", **function, **self.maybe(boost=BOOSTS)}}

    def bool(self, depth):
        groups = {
            "should": self.clauses(depth, [0, 1, 2, 2, 3]),
            "must": self.clauses(depth, [0, 0, 1, 1, 2]),
            "filter": self.clauses(0, [0, 0, 1]),
            "must_not": [self.term()] if self.rng.random() < 0.15 else [],
        }
        minimum = self.maybe(0.3, minimum_should_match=[1, 1, 2, -1]) if groups["should"] else {}
        return {"bool": {**groups, **minimum, **self.maybe(0.3, boost=BOOSTS)}}

    def dis_max(self, depth):
        own = self.maybe(0.6, tie_breaker=TIES) | self.maybe(boost=BOOSTS)
        return {"dis_max": {"queries": self.clauses(depth, [1, 2, 3]), **own}}

    def constant_score(self, depth):
        return {"constant_score": {"filter": self.clause(depth), **self.maybe(boost=BOOSTS)}}

    def boosting(self, depth):
        parts = {"positive": self.clause(depth), "negative": self.clause(0), "negative_boost": 0.3}
        return {"boosting": {**parts, **self.maybe(boost=BOOSTS)}}

    def function_score(self, depth):
        own = self.maybe(
            0.6,
            score_mode=["multiply", "sum", "avg", "first", "max", "min"],
            boost_mode=["multiply", "replace", "sum", "avg", "max", "min"],
        )
        own |= self.maybe(0.25, boost=BOOSTS, max_boost=[0.8, 2.3])
        functions = [self.function() for _ in range(self.rng.randint(1, 3))]
        return {"function_score": {"query": self.clause(depth), "functions": functions, **own}}

    def function(self):
        modifiers = ["none", "log1p", "log2p", "ln1p", "ln2p", "square", "sqrt"]
        factor = {"field": self.rng.choice(["price", "sales"]), "missing": 1.3}
        curves = [
            {"price": {"origin": 50, "scale": 33.3, **self.maybe(offset=[5], decay=[0.3])}},
            {"date": {"origin": "now-3M/d", "scale": "200d", **self.maybe(offset=["12h"])}},
            {"date": {"scale": "90d"}},
            {"day": {"origin": "now", "scale": "400d"}},
        ]
        formula = self.rng.choice(
            [
                {"weight": 1.9},
                {"field_value_factor": factor | self.maybe(0.8, modifier=modifiers, factor=[0.37])},
                {self.rng.choice(["gauss", "exp", "linear"]): self.rng.choice(curves)},
            ]
        )
        where = {"filter": self.clause(0)} if self.rng.random() < 0.5 else {}
        return {**formula, **self.maybe(weight=BOOSTS), **where}
