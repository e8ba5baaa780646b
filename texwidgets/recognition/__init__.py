"""What users ask: which texture is this, and where? One signature serves maps, segments and classes."""
