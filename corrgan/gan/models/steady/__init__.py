"""The anonymous model where each window offers many subsets. Its learner is the anonymous one."""
