"""The tab for simulated tools and generated inputs."""
