podium_layer(sandbox USES podium_base)
