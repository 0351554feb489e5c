"""What Strelka remembers about people, and how it finds it again."""
