"""Action Genome: person-object relations in sampled frames of the Charades videos."""
