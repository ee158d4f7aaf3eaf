from jitops import ops
from support.cases import Case
from support.clouds import awkward


def cases(given):
    queries, points = given.leaf(2, 7, 3), given.uniform(2, 40, 3)
    return {
        "ball_query": Case(ops.ball_query, queries, points, 5, 0.4),
        "ball_query options": Case(ops.ball_query, queries, points, 5, 0.5, min_radius=0.3),
    }


def exercise(device):
    many = 101 if device == "cpu" else 5001
    for queries, count in ((3, 0), (5, 37), (many, 4101)):
        for radius in (0.1, 9):
            for k in (3,) if device == "cpu" else (3, 33, 200):
                ops.ball_query(awkward(device, 1, queries), awkward(device, 1, count), k, radius)
