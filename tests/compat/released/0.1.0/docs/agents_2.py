# program.py
import sealcast

with sealcast.Agent() as agent:
    for entry in agent.enter(lambda markets: [market.price or 0.5 for market in markets]):
        print(agent.status(entry.round_id).status, agent.record().alpha)
