from matplotlib.figure import Figure

from tagvote.papers.drawing import save_figure


def test_noise_in_the_last_bits_of_a_layout_moves_nothing(tmp_path):
    def saved(noise):
        figure = Figure((4, 3), layout="constrained")
        for strip in figure.subfigures(2, 1, height_ratios=[1, 2 + noise]):
            for cell in strip.subfigures(1, 2, width_ratios=[3 + noise, 2]):
                cell.subplots(1, 2, width_ratios=[1, 1 + noise])
                cell.suptitle("title")
        save_figure(figure, "made up", [str(tmp_path / "figure.pdf")])
        boxes = [axes.bbox for axes in figure.axes] + [cell.texts[0].get_window_extent()]
        return [box.bounds for box in boxes], (tmp_path / "figure.pdf").read_bytes()

    assert saved(0) == saved(1e-12)
