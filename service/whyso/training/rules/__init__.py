"""The parts that rule learners are assembled from: one covering loop, with searches, scores and stops."""
