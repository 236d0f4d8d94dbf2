def alternate(view):
    return {view.universe[view.step % 2]: 0.9}
