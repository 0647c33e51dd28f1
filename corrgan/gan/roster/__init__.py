"""The GAN that learns each variable of one wide market through time, and draws them unnamed."""
