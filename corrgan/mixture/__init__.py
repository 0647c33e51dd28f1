"""A mixture of states for named variables, which is fitted in closed form."""
