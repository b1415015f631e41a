import cv2


def write_video(path, pictures, frames_a_second):
    first, *rest = pictures
    codec = cv2.VideoWriter.fourcc(*("mp4v" if path.suffix == ".mp4" else "MJPG"))
    video = cv2.VideoWriter(str(path), codec, frames_a_second, first.shape[1::-1])
    for picture in (first, *rest):
        video.write(picture)
    video.release()
    return path
