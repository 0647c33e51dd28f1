_target_: corrgan.Spectrum
eigenvalues: [2.5, 1.0, 0.75, 0.5, 0.25]
