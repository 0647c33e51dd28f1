from .matrices import read_matrices as read_matrices
from .writing import write_matrices as write_matrices
from .writing import write_series as write_series
