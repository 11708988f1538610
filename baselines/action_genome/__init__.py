"""Methods for the Action Genome tracks. None of them looks at the frames."""

from baselines.method import Method, Option

METHODS = (
    Method(
        "frequency-prior",
        "Frequency prior",
        "Train's relation frequencies for each object class. Classes follow from the box's size, and "
        "detections are the most frequent classes at their median boxes.",
        "baselines.action_genome.prior",
        ("ag-predcls", "ag-sgcls", "ag-sgdet"),
        requires_training=True,
        runs_on_import=True,
        is_prior=True,
    ),
    Method(
        "miagae-gcn",
        "MIAGAE, GCN and total direct effect",
        "A graph autoencoder compresses the graph of a frame's boxes, and a GCN labels its objects and "
        "relations.",
        "baselines.action_genome.compress_classify",
        ("ag-predcls", "ag-sgcls"),
        requires_training=True,
        required_modules=("torch", "torch_geometric"),
        options=(
            Option("compression", bool, True, "Compress the graph before the GCN."),
            Option(
                "tde",
                float,
                1.0,
                "Total direct effect: the share of the counterfactual relation logits to subtract.",
                minimum=0,
                maximum=1,
                affects_training=False,
            ),
            Option("epochs", int, 10, "Passes over train, for each of the two networks.", minimum=1),
        ),
    ),
)
