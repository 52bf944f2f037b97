"""Training networks on real rows: DP-SGD on Opacus, and teachers that vote.

A caller owns a public network and its optimiser. Each turn of the Oracle's loop leaves a noisy
gradient on the network's parameters, and nothing else:

    def loss(network: nn.Module, rows: Rows) -> Tensor:
        return (network(rows.values[:, 1:])[:, 0] - rows.values[:, 0]) ** 2

    with torch_session(oracle.rng):
        network = nn.Linear(3, 1).to(device)
        optimiser = torch.optim.Adam(network.parameters())
        plan = Plan.for_epochs(oracle.census, epochs=10, batch_size=256)
        for _step in oracle.gradients(network, loss, cells, plan, oracle.rho):
            optimiser.step()

`Plan` is in `plan`, `Rows` in `rows` and `torch_session` in `session`; `rows.RowLoss` says what
a loss may do. All but `plan` import torch. `sealed` holds real rows, and is the Oracle's alone.
Opacus's layers, such as `DPLSTM`, come from `confidential.opacus_parts`.

`Oracle.teachers` is the other way to learn from rows: it gives noisy votes on generated ones.
"""
