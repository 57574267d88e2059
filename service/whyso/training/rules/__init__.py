"""The parts that rule learners are assembled from: one covering loop, searches, scores and stopping rules."""
