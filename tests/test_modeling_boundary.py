import torch
from torch.nn.functional import elu, leaky_relu

from lexbert.modeling_boundary import GraphAttention, StarTransformer, tree_edges

SIZE, HEADS = 6, 3


def attend(attention, query, context):
    query, (keys, values) = attention.query(query), attention.key_value(torch.stack(context)).chunk(2, dim=1)
    heads = zip(query.chunk(HEADS), keys.chunk(HEADS, dim=1), values.chunk(HEADS, dim=1), strict=True)
    return attention.output(torch.cat([(k @ q / len(q) ** 0.5).softmax(dim=0) @ v for q, k, v in heads]))


def naive_star(star, embeddings):
    states, relay = list(embeddings), embeddings.mean(dim=0)
    for layer in star.layers:
        updated = []
        for i, state in enumerate(states):
            context = [*states[max(i - 1, 0) : i + 2], embeddings[i], relay]
            gate = layer.gate(state).sigmoid()
            highway = (1 - gate) * state + gate * layer.transform(state)
            updated.append(layer.satellite_norm(highway + attend(layer.satellite_attention, state, context)))
        states = updated
        if layer is not star.layers[-1]:
            relay = layer.relay_norm(attend(layer.relay_attention, relay, [relay, *states]))
    return torch.stack(states)


def test_the_star_equals_a_naive_loop_whatever_the_padding_holds():
    torch.manual_seed(0)
    star, embeddings, lengths = StarTransformer(SIZE, 3, HEADS, 0.0), torch.randn(3, 5, SIZE), [5, 1, 3]
    states = star(embeddings, torch.arange(5) < torch.tensor(lengths)[:, None])
    for row, length in enumerate(lengths):
        torch.testing.assert_close(states[row, :length], naive_star(star, embeddings[row, :length]))


def test_graph_attention_equals_a_naive_loop():
    torch.manual_seed(0)
    layer, states = GraphAttention(SIZE, HEADS), torch.randn(6, SIZE)
    neighbours = [[0, 1], [1, 0, 2], [2, 1], [3], [4, 5], [5, 4]]
    expected = torch.zeros_like(states)
    for head, weight in enumerate(layer.project.weight.chunk(HEADS)):
        a, projected = torch.cat([layer.score.weight[head], layer.score.weight[HEADS + head]]), states @ weight.T
        for i, others in enumerate(neighbours):
            scores = torch.stack([leaky_relu(a @ torch.cat([projected[i], projected[j]]), 0.2) for j in others])
            expected[i] += scores.softmax(dim=0) @ projected[others] / HEADS
    torch.testing.assert_close(layer(states, tree_edges(torch.tensor([[1, 1, 1], [0, 2, 2]]))), elu(expected))
